"""Chooses the fields of a row that are its article and its summary, and turns their values into text."""

import logging
import math
import re
from collections.abc import Sequence
from contextlib import suppress
from heapq import nlargest
from itertools import chain

from pgbidir.config import ReadConfig
from pgbidir.documents.decoding import clean
from pgbidir.documents.records import MAX_RECORD, BadRecord, Row, field_key, listed, too_large
from pgbidir.documents.tabular.values import Binary, NoValue, Number, Object, Shown
from pgbidir.errors import UserError
from pgbidir.text.rewrites import ASCII_SPACE

log = logging.getLogger(__name__)

PROSE_WORDS = 6  # a value with fewer words may be a name, a date or a number
_TITLE_WORDS = 20

# Best first. `source` follows `text` because beside it, it is the publisher's name.
ARTICLE_NAMES = (
    *("article", "document", "article_text", "source_text", "text", "dialogue", "content", "body", "story"),
    *("full_text", "source", "src", "input"),
)
SUMMARY_NAMES = (
    *("summary", "highlights", "summaries", "target", "targets", "target_text", "tgt", "references"),
    *("reference", "abstract", "abstract_text", "tldr", "headline", "output"),
)
PREDICTION_NAMES = (
    *("prediction", "hypothesis", "decoded", "generated", "generated_text", "generated_summary"),
    "summary_text",
)
ID_NAMES = ("id", "article_id", "paper_id", "doc_id")
TAG_NAMES = {"pos": ("pos", "pos_tags"), "ner": ("ner", "ner_tags")}
USUAL_NAMES = frozenset(ARTICLE_NAMES + SUMMARY_NAMES + PREDICTION_NAMES + ID_NAMES)

# A list of texts is the sentences of one summary, except under these names.
_REFERENCE_LISTS = ("target", "targets", "references", "summaries")
_LIST_MEANINGS = ("sentences", "references")
_TAGGED = re.compile(r"\A<([st])>|</([st])>\Z")
# Some scripts have no spaces between their words.
_WORD = re.compile(r"[\u0e00-\u0e7f\u3040-\u9fff]{1,2}|[^\s\u0e00-\u0e7f\u3040-\u9fff]+")
# A number, a date or a link.
_WORDLESS = re.compile(r"[-+#$£€]?\d[\d.,:/%TZ+-]*( [\d:]+)?|(https?://|www\.)\S+")
_NOT_TEXT: dict[type, str] = {
    **dict.fromkeys([int, float, Number], "a number"),
    Object: "an object",
    list: "lists nested three deep",
    **dict.fromkeys([bytes, Binary], "bytes that are not UTF-8 text"),
}


def asked_names(flag_value: str) -> list[str]:
    """Lists the field names in a flag's value, such as `ref0,ref1` or `tldrs:references`."""
    names, _ = _split_meaning(flag_value)
    return [field_key(name) for name in names.split(",") if name]


def _split_meaning(flag_value: str) -> tuple[str, str]:
    names, colon, meaning = flag_value.rpartition(":")
    return (names, meaning) if colon and meaning in _LIST_MEANINGS else (flag_value, "")


def name_of(row: Row) -> str:
    ids = (row.fields.get(name) for name in ID_NAMES)
    return next((clean(str(value)) for value in ids if isinstance(value, str | int)), row.name)


def query_of(row: Row, config: ReadConfig) -> str:
    """Returns the text of --query_field. It may be empty, but a row that lacks the field is bad."""
    if not config.query_field:
        return ""
    if not isinstance(query := row.fields.get(field_key(config.query_field), 0), str | None):
        raise BadRecord(
            row.place, f"has no text in the field {config.query_field!r}: check --query_field", row.columns
        )
    return clean(query or "")


def tags_of(row: Row, config: ReadConfig) -> dict[str, object]:
    tags = {}
    for kind, asked in (("pos", config.pos_field), ("ner", config.ner_field)):
        if names := [name for name in asked_names(asked) or TAG_NAMES[kind] if name in row.fields]:
            tags[kind] = row.fields[names[0]]
    return tags


def count_words(value: object) -> int:
    """Counts the words in the start of a value, which is enough to tell a text from a label."""
    if isinstance(value, list):
        return sum(map(count_words, value[:100]))
    return len(_WORD.findall(value[:2000])) if isinstance(value, str) else 0


def choose_fields(sample: Sequence[Row], config: ReadConfig) -> tuple["Field", "Field"]:
    """Gives a file's article and summary, by the flags, or else by the names and values in its first rows."""
    source, target = config.source_field, config.target_field
    articles = [name for name in ARTICLE_NAMES if name not in asked_names(target)]
    summaries = [name for name in SUMMARY_NAMES if name not in asked_names(source)]
    # A "Reference" of numbers is the last choice.
    summaries.sort(key=lambda name: is_wordless(_values(sample, name)))
    if sample and not source:
        taken = asked_names(target) or [name for name in summaries if name in sample[0].fields][:1]
        articles = _instead_of_labels(sample, articles, taken) or articles
    article = Field("article", articles, source, "--source_field")
    return article, Field("summary", summaries, target, "--target_field")


def _values(sample: Sequence[Row], name: str) -> list[str]:
    values = (row.fields[name] for row in sample if row.fields.get(name) is not None)
    texts = (value if isinstance(value, Shown) else str(value).strip()[:2000] for value in values)
    return [text for text in texts if text]


def is_wordless(values: Sequence[str]) -> bool:
    return bool(values) and all(isinstance(value, Shown) or _WORDLESS.fullmatch(value) for value in values)


def _instead_of_labels(sample: Sequence[Row], usual: Sequence[str], summaries: Sequence[str]) -> list[str]:
    """Names the field of text, if the one with the best name holds only numbers, names or titles."""
    first = sample[0]
    named = next((name for name in usual if name in first.fields), "")
    values = [str(row.fields.get(named) or "").strip() for row in sample]
    # A single row, as on stdin, shows too little unless it holds a number, a link or a code such as A-17.
    is_label = named == "source" or is_wordless(values[:1]) or re.fullmatch(r"[^\s\d]{,9}\d[!-~]*", values[0])
    least = PROSE_WORDS if named == "source" else 2  # "Acme Corp." is no sentence
    has_sentences = any(count_words(value) >= least and value[-1] in ".!?" for value in values)
    if not named or has_sentences or (len(sample) == 1 and not is_label):
        return []
    words = {name: max(count_words(row.fields.get(name)) for row in sample) for name in first.fields}
    # Another usual name beats a title, but an unknown name beats only a label.
    rivals = words if words[named] < PROSE_WORDS else usual if words[named] < _TITLE_WORDS else []
    texts = [name for name in rivals if words.get(name, 0) >= 4 * max(words[named], 3)]
    free = [name for name in texts if name not in summaries]
    runner_up = sum(nlargest(2, (words[name] for name in free))[1:])
    clear = [name for name in usual if name in free] or [name for name in free if words[name] > 2 * runner_up]
    problem = f"{first.place}: field {named!r} holds values as short as {values[0][:30]!r}"
    if clear:
        log.warning("%s, so the article is read from %r; --source_field names another", problem, clear[0])
    elif free or (texts and is_label):
        raise UserError(f"{problem}: name the article with --source_field, such as {listed([*texts, named])}")
    return clear[:1]


class Field:
    """Reads the article, or the summary, from each row of a file.

    The first row that has one of the `usual` names settles the choice, so that a later row which lacks it
    is reported, and not read from some other field. `asked` is a flag's value, and overrules them.
    """

    def __init__(self, part: str, usual: Sequence[str], asked: str, flag: str) -> None:
        self._part, self._usual, self._flag = part, usual, flag
        self._cure = f"add it, or name the right one with {flag}"
        self._names = asked_names(asked)
        self._meaning = _split_meaning(asked)[1]

    def article(self, row: Row) -> str:
        self._require(row)
        parts = (_sentences(row.fields[name], row.place, name) for name in self._names)
        text = "\n".join(chain.from_iterable(parts))
        if len(text) > MAX_RECORD:
            raise too_large(row.place)
        return text

    def references(self, row: Row) -> tuple[str, ...]:
        self._require(row)
        summaries = (
            _as_summary(_sentences(value, row.place, name))
            for name in self._names
            for value in self._each_reference(name, row.fields[name])
        )
        return tuple(filter(None, summaries))

    def say_choice(self, sample: Sequence[Row]) -> None:
        """Says which column of a table is read, unless a flag named it, and refuses one that has no words."""
        if self._names or not sample:
            return
        self._names = self._choose(sample[0])
        for name in self._names:
            values, column = _values(sample, name), f"{sample[0].place}: column {name!r}"
            shown, are_short = listed(values[:1] or [""]), all(count_words(v) < PROSE_WORDS for v in values)
            are_labels = are_short and 2 * len(set(values)) < len(values)
            if is_wordless(values) or (are_labels and name == "source"):
                problem = f"holds {listed(values[:3])}, which is no {self._part}"
                raise UserError(
                    f"{column} {problem} (the table has {listed(sample[0].fields)}): {self._cure}"
                )
            in_doubt = are_labels or (are_short and name == "source")
            say, doubt = (log.warning, ", though it seems to hold labels") if in_doubt else (log.info, "")
            say(f"{column} ({shown}) is read as the {self._part}{doubt}; {self._flag} names another")

    def _each_reference(self, name: str, value: object) -> list[object]:
        if not isinstance(value, list):
            return [value]
        if self._meaning:
            return value if self._meaning == "references" else [value]
        # PreSumm's `tgt` is the one well-known list of lists that is sentences of tokens.
        nested = name != "tgt" and any(isinstance(item, list) for item in value)
        return value if nested or name in _REFERENCE_LISTS else [value]

    def _choose(self, row: Row) -> list[str]:
        return [name for name in self._usual if name in row.fields][:1]

    def _require(self, row: Row) -> None:
        self._names = self._names or self._choose(row)
        missing = [name for name in self._names if name not in row.fields]
        if missing or not self._names:
            wanted = f"field {listed(missing)}" if missing else f"field that is clearly the {self._part}"
            raise BadRecord(row.place, f"no {wanted} (the record has {listed(row.fields)}): {self._cure}")
        if twice := [name for name in self._names if row.is_ambiguous(name)]:
            raise BadRecord(row.place, f"two fields are called {twice[0]!r}: rename one")


class LoneSummary(Field):
    """Reads the summary from a file that need not hold articles."""

    def __init__(self, asked: str) -> None:
        super().__init__("summary", SUMMARY_NAMES, asked, "a field flag")
        self._cure = "name the field that holds it, with --prediction_field or --target_field"

    def _choose(self, row: Row) -> list[str]:
        # With both a prediction and a reference, a guess could score one of them against itself.
        named = super()._choose(row) + [name for name in PREDICTION_NAMES if name in row.fields]
        texts = [
            key for key, value in row.fields.items() if type(value) in (str, list) and key not in ID_NAMES
        ]
        if named == ["summary"] and (others := [name for name in self._usual[1:] if name in texts]):
            log.warning("%s: reading the field 'summary', not %s", row.place, listed(others))
        candidates = named or texts
        return candidates if len(candidates) == 1 else []


def _as_summary(texts: Sequence[str]) -> str:
    """Puts each sentence on a line of its own, without the tags that marked it."""
    lines = []
    for text in texts:
        if tag := "<" in text and _TAGGED.search(text):  # elsewhere, <s> is a word
            text = re.sub(f"</?{tag[1] or tag[2]}>", "\n", text)
        # PreSumm parts sentences with <q>, and Pegasus with <n>.
        lines += [line.strip(ASCII_SPACE) for line in re.split("\n|<[qn]>", text)]
    return "\n".join(filter(None, lines))


def _sentences(value: object, place: str, field: str) -> list[str]:
    """Reads a value as clean texts. A list holds sentences, and a list inside it the parts of one."""
    sentences = []
    for item in value if isinstance(value, list) else [value]:
        parts = item if isinstance(item, list) else [item]
        sentences.append(clean(" ".join(_string(part, place, field) for part in parts)))
    return [sentence for sentence in sentences if sentence]


def _string(value: object, place: str, field: str) -> str:
    if isinstance(value, NoValue):
        cure = "mend it, or save the workbook from a spreadsheet program"
        raise BadRecord(place, f"column {field!r} holds {value[:30]!r}, which gives no value: {cure}")
    if isinstance(value, str):
        return value
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""  # how pandas writes an empty cell
    if isinstance(value, Binary):
        with suppress(UnicodeDecodeError):
            return value.decode()
    kind = _NOT_TEXT.get(type(value)) or str(value)[:30]
    raise BadRecord(place, f"field {field!r} holds {kind}: it must be text, or a list of texts")
