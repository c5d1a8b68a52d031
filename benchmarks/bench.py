"""Hands jobs to the drivers, one process at a time."""

import json
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from benchmarks.processes import Caps, Finished, run_capped
from benchmarks.workload import Workload
from pgbidir.config import Config

Json = dict[str, Any]

ONE_DECODER = {"preset": "pointer_gen_cov"}
TWO_DECODERS = {"preset": "bidir_rev_cov"}


@dataclass(frozen=True)
class Peer:
    name: str
    driver: str
    python: str
    slow: bool = False  # it gets half as many training steps
    job: Json = field(default_factory=dict)  # what only its driver needs to know


class Bench:
    def __init__(self, workload: Workload, caps: Caps, repeats: int) -> None:
        self.workload, self.size, self.caps, self.repeats = workload, workload.size, caps, repeats
        self.batches = workload.batches(repeats)
        self.articles = max(self.size.decode_batches)
        self._search_settings = {
            "max_enc_steps": workload.config.max_enc_steps,
            "beam_size": workload.config.beam_size,
            "tuned": workload.config.tuned,
            "min_dec_steps": self.size.words,
            "max_dec_steps": self.size.words,
            "relax_min_dec_steps": False,
            "decode_batch_size": self.articles,
            "tokenized": True,
        }

    def multiply(self) -> Json:
        return self._drive("matmul", "multiply", width=self.size.product_width, repeats=self.repeats)

    def train(
        self,
        variants: dict[str, Json],
        data: str = "",
        batches: list[list[int]] | None = None,
        checkpoint: str = "",
    ) -> Json:
        """Alternates the steps of `variants`, each of which is some changes to the model with one decoder.

        A checkpoint brings its own architecture.
        """
        lengths = {
            name: self.size.settings[name] for name in ("max_enc_steps", "max_dec_steps", "batch_size")
        }
        return self._drive(
            "training",
            "train",
            variants={name: lengths | v if checkpoint else self._settings(v) for name, v in variants.items()},
            checkpoint=checkpoint,
            data=data or self.workload.examples_path,
            batches=batches or self.batches,
        )

    def decode(self, variants: dict[str, Json], checkpoint: str = "") -> Json:
        """As `train`, for searches."""
        searches = {name: self._search_settings | changes for name, changes in variants.items()}
        return self._drive(
            "decoding",
            "decode",
            variants=searches if checkpoint else {name: self._settings(s) for name, s in searches.items()},
            checkpoint=checkpoint,
            batch_size=self.articles,
            repeats=self.repeats,
        )

    def count_compiles(self) -> Json:
        # The count does not depend on the model's width, and the time does.
        narrow = self._settings({"emb_dim": 8, "hidden_dim": 8})
        return self._drive("training", "compiles", settings=narrow, data=self.workload.whole)

    def train_peer(self, peer: Peer) -> Json:
        batches = self.batches[: -(-self.repeats // 2)] if peer.slow else self.batches
        return self._drive_peer(peer, "train", {}, batches=batches)

    def decode_peer(self, peer: Peer) -> Json:
        sizes = self.size.decode_batches
        return self._drive_peer(
            peer, "decode", self._search_settings, batch_sizes=sizes, repeats=self.repeats
        )

    def run_training_command(self, data: str, resume: bool = False) -> Finished:
        """A few steps of an experiment on that data, as a user starts it."""
        flags = self.size.settings | {
            "mode": "train",
            "coverage": True,
            "max_steps": 6 if resume else 3,
            "data_path": data,
            "vocab_path": self.workload.vocab_path,
            "log_root": self.workload.folder,
            "exp_name": Path(data).stem,
        }
        typed = [f"--{name}={value}" for name, value in flags.items()]
        return run_capped([sys.executable, "-m", "run_summarization", *typed], self.caps)

    def _settings(self, changes: Json) -> Json:
        return ONE_DECODER | self.size.settings | changes

    def _drive_peer(self, peer: Peer, task: str, changes: Json, **job: Any) -> Json:
        config = Config.create(**self._settings(changes)).values(Config)
        return self._drive(peer.driver, task, peer.python, config=config, **peer.job, **job)

    def _drive(self, driver: str, task: str, python: str = sys.executable, **job: Any) -> Json:
        folder = self.workload.folder
        question, answer = folder / "job.json", folder / "result.json"
        question.write_text(json.dumps(job | {"task": task, "folder": str(folder)}), encoding="utf-8")
        answer.unlink(missing_ok=True)
        finished = run_capped(
            [python, "-m", f"benchmarks.drivers.{driver}", str(question), str(answer)], self.caps
        )
        return json.loads(answer.read_bytes()) | {"peak": finished.peak_gigabytes}
