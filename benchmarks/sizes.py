"""How large the model and the work are."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Size:
    settings: dict[str, Any]  # pgbidir's, on top of its defaults
    words: int  # in every decoded summary
    shortlist: int
    decode_batches: tuple[int, ...]  # OpenNMT-py takes its best; pgbidir takes the largest
    source_lengths: tuple[int, ...]  # each twice the one before
    records: int | None  # of the corpus that are used; None for all
    product_width: int
    repeats: int


SIZES = {
    "full": Size(
        settings={
            "vocab_size": 50_000,
            "emb_dim": 128,
            "hidden_dim": 256,
            "max_enc_steps": 400,
            "max_dec_steps": 100,
            "batch_size": 16,
            "beam_size": 4,
        },
        words=60,
        shortlist=2000,
        decode_batches=(1, 4, 8, 16, 32),
        source_lengths=(400, 800, 1600, 3200),
        records=None,
        product_width=3072,
        repeats=5,
    ),
    # Shows that the benchmark runs, and no more. It takes the plain path, since compiling is no faster
    # for a small model.
    "tiny": Size(
        settings={
            "vocab_size": 500,
            "emb_dim": 8,
            "hidden_dim": 8,
            "max_enc_steps": 20,
            "max_dec_steps": 8,
            "batch_size": 4,
            "beam_size": 2,
            "tuned": False,
        },
        words=5,
        shortlist=100,
        decode_batches=(1, 2),
        source_lengths=(20, 40),
        records=200,
        product_width=128,
        repeats=3,
    ),
}
