"""The words that the headline model may write though its article lacks them, for --novel_words.

    python tools/novel_words.py reuters/train.jsonl.gz

They are the words that headlines often add, less names, numbers and negations. A name is told by its
capitals, so the input must be raw, cased text.
"""

import re
import sys
from collections import Counter

from pgbidir.config import ReadConfig
from pgbidir.documents import read_corpus
from pgbidir.generating.grounding import CURRENCY, SCALE
from pgbidir.text import english
from pgbidir.text.tokenizer import cased_tokens, tokenize

FEWEST_USES = 10  # in a headline whose article lacks it
MOST_CAPITALS = 0.05  # the share of its uses, not counting a headline's first word

NUMBER = (
    rf"(?:{CURRENCY}|{SCALE}|zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|dozen|decade"
    r"|centur(?:y|ie)|(?:thir|four|fif|six|seven|eigh|nine)(?:teen|ty|th)|twenty|forty|first|second|third|ninth"
    r"|tenth|half|halve|twice|double|triple|quadruple|multibillion|dollar|euro(?:zone)?|cent|yen|yuan|pound)[sd]?"
)


def may_be_added(word: str) -> bool:
    is_number = any(re.fullmatch(NUMBER, part) for part in word.split("-"))
    is_negation = word in (*english.NEGATIONS.split(), "ca", "wo")  # PTB splits can't and won't
    return bool(re.fullmatch(r"[a-z]+(?:-[a-z]+)*|'s|[,:;]", word)) and not (is_number or is_negation)


def main(path: str) -> None:
    added: Counter[str] = Counter()
    spellings: Counter[str] = Counter()
    for record in read_corpus(path, ReadConfig()):
        headline = cased_tokens(record.references[0], "ptb", limit=100)
        added.update({word.lower() for word in headline} - set(tokenize(record.article, "ptb")))
        spellings.update(headline[1:])
    uses: Counter[str] = Counter()
    for spelling, count in spellings.items():
        uses[spelling.lower()] += count
    common = (word for word in added if spellings[word] > (1 - MOST_CAPITALS) * uses[word])
    print(*sorted(word for word in common if added[word] >= FEWEST_USES and may_be_added(word)))


if __name__ == "__main__":
    main(sys.argv[1])
