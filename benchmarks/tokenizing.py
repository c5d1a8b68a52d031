"""The tokenizer against Stanford's, its speed, and the way back to raw text.

python -m benchmarks.tokenizing RAW STANFORD [--skip=150]

RAW is a corpus of raw articles with summaries. STANFORD has the same articles' lower-cased PTBTokenizer
output, in a field named `tokens`.
"""

import argparse
import re
import time
from collections.abc import Sequence
from difflib import SequenceMatcher

from pgbidir.config import ReadConfig, TextConfig
from pgbidir.documents import read_corpus
from pgbidir.text.detokenizer import detokenize
from pgbidir.text.tokenizer import split_tokens, tokenize

Texts = Sequence[Sequence[str]]

_STRAIGHT_QUOTES = str.maketrans("“”‘’", "\"\"''")


def matches(ours: Texts, theirs: Texts) -> int:
    pairs = (SequenceMatcher(None, a, b, autojunk=False) for a, b in zip(ours, theirs, strict=True))
    return sum(block.size for pair in pairs for block in pair.get_matching_blocks())


def restored_share(texts: Sequence[str], articles: Sequence[str], style: str, limit: int | None) -> float:
    pairs = zip(texts, articles, strict=True)
    back = [detokenize(tokenize(text, style), article, style, limit).split() for text, article in pairs]
    words = [text.translate(_STRAIGHT_QUOTES).split() for text in texts]
    return matches(back, words) / sum(map(len, words))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("raw")
    parser.add_argument("stanford")
    parser.add_argument("--skip", type=int, default=0, help="leave out the first so many articles")
    options = parser.parse_args()
    records = list(read_corpus(options.raw, ReadConfig()))[options.skip :]
    split = list(read_corpus(options.stanford, ReadConfig(source_field="tokens"), need_summary=False))
    stanford = [split_tokens(record.article) for record in split[options.skip :]]
    articles = [record.article for record in records]
    # CNN/Daily Mail's raw highlights have a space before each full stop.
    summaries = [re.sub(r"\s+\.(\n|$)", ". ", record.references[0]) for record in records]
    for style in ("ptb", "split_hyphens"):
        began = time.process_time()
        tokens = [tokenize(article, style) for article in articles]
        print(f"{style}: {len(articles) / (time.process_time() - began):.0f} articles a second")
        if style == "ptb":
            print(f"  F1 {2 * matches(tokens, stanford) / sum(map(len, tokens + stanford)):.3%}")
        print(f"  article words restored {restored_share(articles, articles, style, None):.1%}")
        share = restored_share(summaries, articles, style, TextConfig.max_enc_steps)
        print(f"  summary words restored {share:.1%}")


if __name__ == "__main__":
    main()
