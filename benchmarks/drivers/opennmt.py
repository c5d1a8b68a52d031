"""OpenNMT-py's training step and beam search. README.md says where its model differs from ours."""

import os
from argparse import Namespace
from pathlib import Path
from typing import Any

import onmt
import torch
from onmt import opts
from onmt.inputters.inputter import build_vocab
from onmt.inputters.text_utils import _addcopykeys, numericalize, tensorify
from onmt.model_builder import build_model
from onmt.trainer import build_trainer
from onmt.translate import GNMTGlobalScorer, Translator
from onmt.utils.optimizers import Optimizer
from onmt.utils.parse import ArgumentParser

from benchmarks.drivers.protocol import ARTICLES, SUMMARIES, VOCAB, check_lengths, lines_of, serve, timed

Json = dict[str, Any]

# Its hidden_size is the decoder's width and that of both encoder directions together.
MODEL = """
    -encoder_type brnn -layers 1 -hidden_size {hidden_dim} -word_vec_size {emb_dim} -bridge
    -share_vocab -share_embeddings -src_vocab_size {vocab_size} -vocab_size_multiple 1
    -global_attention mlp -copy_attn -reuse_copy_attn -coverage_attn -lambda_coverage {cov_loss_wt}
    -dropout 0 -attention_dropout 0 -model_dtype fp32 -seed {seed}
    -optim adagrad -learning_rate {lr} -adagrad_accumulator_init {adagrad_init_acc}
    -max_grad_norm {max_grad_norm}
"""
SEARCH = """
    -beam_size {beam_size} -min_length {min_dec_steps} -max_length {max_dec_steps} -max_length_ratio 0
    -length_penalty none -alpha 0
"""


class Peer:
    def __init__(self, job: Json) -> None:
        self.options = _training_options(job)
        torch.manual_seed(self.options.seed)
        self.vocabs = build_vocab(self.options, {"src": [], "tgt": []})
        self.model = build_model(self.options, self.options, self.vocabs, checkpoint=None, device_id=-1)
        self.articles, self.summaries = lines_of(job, ARTICLES), lines_of(job, SUMMARIES)

    def batch(self, rows: list[int], with_summaries: bool) -> Json:
        """By its data loader's own functions; the loader itself would choose other batches."""
        examples = [
            {
                "src": {"src": self.articles[row]},
                "tgt": {"tgt": self.summaries[row]} if with_summaries else None,
                "cid": "benchmark",
                "cid_line_number": row,
            }
            for row in rows
        ]
        numbered = [numericalize(self.vocabs, _addcopykeys(self.vocabs, example)) for example in examples]
        return tensorify(self.vocabs, [(example, i) for i, example in enumerate(numbered)], "cpu")

    def facts(self) -> Json:
        return {
            "parameters": sum(weight.numel() for weight in self.model.parameters()),
            "version": f"{onmt.__version__}, PyTorch {torch.__version__}, {torch.get_num_threads()} threads",
        }


def train(job: Json) -> Json:
    peer = Peer(job)
    optimizer = Optimizer.from_opt(peer.model, peer.options)
    trainer = build_trainer(peer.options, -1, peer.model, peer.vocabs, optimizer)
    batches = [peer.batch(rows, with_summaries=True) for rows in job["batches"]]

    def step(batch: Json) -> None:
        trainer.train([(batch, 0)], train_steps=0)  # its loader pairs each batch with a bucket's number

    step(batches[0])
    return {"seconds": [timed(step, batch) for batch in batches], **peer.facts()}


def decode(job: Json) -> Json:
    peer = Peer(job)
    search = _parsed(opts.translate_opts, ["-model", "", "-src", "", *SEARCH.format(**job["config"]).split()])
    scorer = GNMTGlobalScorer.from_opt(search)
    translator = Translator.from_opt(peer.model.eval(), peer.vocabs, search, peer.options, scorer)

    def summarize(count: int) -> None:
        found = translator.translate_batch(peer.batch(list(range(count)), with_summaries=False), False)
        check_lengths([len(best) for best, *_ in found["predictions"]], search.max_length)

    summarize(1)
    best = min(job["batch_sizes"], key=lambda count: timed(summarize, count) / count)
    seconds = [timed(summarize, best) for _ in range(job["repeats"])]
    return {"seconds": seconds, "batch_size": best, **peer.facts()}


def _training_options(job: Json) -> Namespace:
    files = ["-data", "{}", "-src_vocab", str(Path(job["folder"], VOCAB)), "-save_model", os.devnull]
    options = _parsed(opts.train_opts, [*files, *MODEL.format(**job["config"]).split(), *job["flags"]])
    options.data = {}
    options.data_task = options.model_task
    ArgumentParser.update_model_opts(options)
    ArgumentParser.validate_model_opts(options)
    return options


def _parsed(declare: Any, flags: list[str]) -> Namespace:
    parser = ArgumentParser()
    declare(parser)
    return parser.parse_args(flags)


if __name__ == "__main__":
    serve(train=train, decode=decode)
