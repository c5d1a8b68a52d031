"""Which field of a row is the article, and which the summary."""

from collections.abc import Sequence

from pgbidir.config import ReadConfig
from pgbidir.text.readers.records import BadRecord, Row, field_key, listed
from pgbidir.text.readers.values import as_article, as_summary, clean

# Best first. `source` follows `text` because beside it, it is the publisher's name.
ARTICLE_NAMES = (
    *("article", "document", "article_text", "source_text", "text", "dialogue", "content", "body", "story"),
    *("source", "src", "input"),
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


def asked_names(flag_value: str) -> list[str]:
    """The fields in a flag such as `ref0,ref1` or `tldrs:references`."""
    names, _ = _split_meaning(flag_value)
    return [field_key(name) for name in names.split(",") if name]


def _split_meaning(flag_value: str) -> tuple[str, str]:
    names, colon, meaning = flag_value.rpartition(":")
    return (names, meaning) if colon and meaning in _LIST_MEANINGS else (flag_value, "")


def name_of(row: Row) -> str:
    ids = (row.fields.get(name) for name in ID_NAMES)
    return next((clean(str(value)) for value in ids if isinstance(value, str | int)), row.name)


def tags_of(row: Row, config: ReadConfig) -> dict[str, object]:
    tags = {}
    for kind, asked in (("pos", config.pos_field), ("ner", config.ner_field)):
        if names := [name for name in asked_names(asked) or TAG_NAMES[kind] if name in row.fields]:
            tags[kind] = row.fields[names[0]]
    return tags


class Field:
    """The field or fields that play one part in a file.

    The first row that has one settles the choice, so that a later row which lacks it is reported, and not
    read from some other field.
    """

    def __init__(self, part: str, usual: Sequence[str], asked: str, cure: str) -> None:
        self._part, self._usual, self._cure = part, usual, cure
        self._names = asked_names(asked)
        self._meaning = _split_meaning(asked)[1]

    def article(self, row: Row) -> str:
        self._require(row)
        return "\n".join(
            filter(None, (as_article(row.fields[name], row.place, name) for name in self._names))
        )

    def references(self, row: Row) -> tuple[str, ...]:
        self._require(row)
        summaries = (
            as_summary(value, row.place, name)
            for name in self._names
            for value in self._each_reference(name, row.fields[name])
        )
        return tuple(filter(None, summaries))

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


class LoneSummary(Field):
    """The summary in a file that need not hold articles."""

    def __init__(self, asked: str) -> None:
        super().__init__("summary", SUMMARY_NAMES, asked, "name the field that holds it")

    def _choose(self, row: Row) -> list[str]:
        # With both a prediction and a reference, a guess could score one of them against itself.
        named = super()._choose(row) + [name for name in PREDICTION_NAMES if name in row.fields]
        texts = [
            name
            for name, value in row.fields.items()
            if isinstance(value, str | list) and name not in ID_NAMES
        ]
        candidates = named or texts
        return candidates if len(candidates) == 1 else []
