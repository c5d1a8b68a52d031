"""--mode=decode: summaries and ROUGE for a data set."""

from collections.abc import Iterator

from pgbidir.checkpoint.settings import config_for_search
from pgbidir.cli.command import Command, Result, listed
from pgbidir.cli.sources import checkpoint_of, checkpoints_of, data_config, experiment_of, perl_folder
from pgbidir.config import Flags
from pgbidir.evaluation import decode_folder
from pgbidir.evaluation.inputs import article_tokens, read_records
from pgbidir.evaluation.measures import describe
from pgbidir.evaluation.scoring import score_summaries
from pgbidir.inference import decoding
from pgbidir.inference.summarizer import Summarizer
from pgbidir.inference.watching import watch
from pgbidir.text.documents import style_of, warn_of_other_tokens
from pgbidir.text.passages import check_tags
from pgbidir.text.tokenizer import split_tokens


def run(command: Command, flags: Flags) -> Iterator[Result]:
    yield from (_decode_once if command.single_pass else _decode_as_it_trains)(command, flags)


def _decode_once(command: Command, flags: Flags) -> Iterator[Result]:
    perl = perl_folder(command)
    records = read_records(data_config(command, flags), command.max_examples, command.keeps_lines)
    checkpoint = checkpoint_of(command, flags)
    config = config_for_search(checkpoint, flags)
    check_tags(records, config)
    name = decoding.folder_name(config, checkpoint, command.max_examples, command.max_bytes)
    folder = command.path("output") if command.output else experiment_of(command, flags).folder / name
    decoding.claim(folder, checkpoint, config, records, command.overwrite)
    warn_of_other_tokens(str(checkpoint.path), config.tokenizer, style_of(records, config.tokenizer))

    shard, shards = command.shard_of_shards()
    ours = [index for index in decode_folder.undecoded(folder, len(records)) if index % shards == shard]
    figures = decoding.decode_into(folder, Summarizer(checkpoint, config), records, ours) if ours else {}
    figures |= {"search": config.search, "checkpoint": str(checkpoint.path), "decode_dir": str(folder)}
    if left := decode_folder.undecoded(folder, len(records)):
        yield Result({"examples": len(ours), "left_to_other_shards": len(left)} | figures)
        return
    summaries, references = decode_folder.read_folder(folder)
    scores = score_summaries(summaries, references, perl, command.max_bytes)
    decode_folder.write_results(folder, scores)
    articles = [article_tokens(record, config.tokenizer) for record in records]
    figures = describe(list(map(split_tokens, summaries)), articles) | figures
    yield Result(scores.as_json() | figures, f"{scores.as_text()}\n{listed(figures)}")


def _decode_as_it_trains(command: Command, flags: Flags) -> Iterator[Result]:
    records = read_records(data_config(command, flags), command.max_examples)
    checkpoints, _ = checkpoints_of(command, flags)
    experiment = experiment_of(command, flags)
    folder = command.path("output") if command.output else experiment.folder / "decode"
    for shown in watch(checkpoints, flags, records, folder, experiment.latest):
        text = "ARTICLE: {article}\nREFERENCE SUMMARY: {reference}\nGENERATED SUMMARY: {summary}\n"
        yield Result(shown, text.format(**shown))
