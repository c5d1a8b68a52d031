"""Chooses the sentence that carries a story, and writes the best of its safe lines as a headline.

Shapes: the story has M sentences, and the chosen one N words.
"""

from collections.abc import Mapping

from pgbidir.headlines import network, pruning, words
from pgbidir.headlines.network import FUTURE, PLURAL, SILENT, SINGULAR, UNCHANGED, UNWRITTEN, Logits
from pgbidir.selecting.arrays import Array, Arrays
from pgbidir.selecting.article import Sentences, joined
from pgbidir.selecting.features import TITLE
from pgbidir.selecting.needs import CLAIM_REACH, REVERSAL
from pgbidir.text import english
from pgbidir.text.layout import one_of
from pgbidir.text.quotations import SPEECH_VERB
from pgbidir.text.rewrites import GLUE, Rewrite, Table

OPENING = 20_000  # characters that are read of a story
CANDIDATES = 6  # sentences from the story's start, of which one is chosen
# These add to the logit of a sentence's opening the story.
LATER = -2.5  # for each sentence before it
LIKE_TITLE = 8.0  # for having all of the title's words
OVERTURNED = -100.0  # if the next few sentences take it back, or it only takes back another
# And this to the logit of a word's being in the headline, if the decoder's own line or the title has it.
SUGGESTED, UNSUGGESTED = 1.0, -0.3
SURE = 0.75  # the probability from which a verb changes its tense
SHARE_REACH = 6  # words after "percent of" that stay or go together
STEM = 4  # characters; words that start with the same so many count as one

_SILENT = one_of("a an the its his her their that")
_DATED = "last|ago|once|previously|(?:19|20)[0-9][0-9]"  # the present tense would make an old event news
_PLAN = "\x01"  # stands before a "will" or "would" that "to" may replace
# ROUGE counts each run of letters and digits, so "U.S." is two words.
_RUNS: Table = (Rewrite("[^a-z0-9]+", " "),)
_PAUSE = "(?:[,;:]|[–—]|--| -)"
_TIDY: Table = (
    Rewrite(f"(?:says?|said|announce[sd]?) (?:that )?(?:it|he|she|they) {_PLAN}[a-z]+", "to"),
    Rewrite(f"\\b(it|he|she|they) {_PLAN}", "\\1 "),
    Rewrite(f"{_PLAN}will", "to"),
    Rewrite(_PLAN, ""),
    Rewrite(f"(?: ?{_PAUSE})+(,|\n)", "\\1"),
    Rewrite(f"\n(?:{_PAUSE} | )*", ""),
)


def carrier(xp: Arrays, weights: Mapping[str, Array], read: Sentences) -> Array:
    """Returns the number [] of the sentence that carries the story. At least one must be eligible."""
    numbers, title = xp.nonzero(read.eligible)[:CANDIDATES], _title(xp, read)
    asked = _content(xp, title)

    def with_next(scores: Array) -> Array:
        own = words.split(xp, xp.take(read.texts, numbers[xp.size(scores) :][:1]))
        shared = xp.sum(xp.float32(_has_stem(xp, words.plain(xp, own), asked)))
        likeness = shared / xp.maximum(xp.float32(xp.size(asked)), 4.0)
        return xp.concat([scores, (network.read(xp, weights, own).leads + LIKE_TITLE * likeness)[None]])

    scores = xp.repeat_while(
        lambda done: xp.size(done) < xp.size(numbers), with_next, xp.float32(numbers[:0])
    )
    near = read.texts[: numbers[-1] + CLAIM_REACH + 1]
    ahead = xp.arange(xp.size(near))[None] - xp.int32(numbers)[:, None]  # [CANDIDATES, len(near)]
    is_reversal = xp.matches(near, REVERSAL) & (ahead[0] > 0)
    is_overturned = xp.any(is_reversal & (ahead >= 0) & (ahead <= CLAIM_REACH), axis=1)
    scores += LATER * xp.float32(xp.arange(xp.size(numbers))) + OVERTURNED * xp.float32(is_overturned)
    return xp.take(numbers, xp.best_first(scores)[:1])[0]


def passage(xp: Arrays, read: Sentences, number: Array) -> Array:
    """Returns what a decoder reads [1] to suggest words: the sentence, and the next."""
    return xp.join(joined(xp, read.texts[number : number + 2]))


def _title(xp: Arrays, read: Sentences) -> Array:
    """Returns the story's title [1], which is empty if it has none."""
    return xp.join(xp.take(read.texts, xp.nonzero(read.kinds == TITLE)))


def headline(
    xp: Arrays, weights: Mapping[str, Array], read: Sentences, number: Array, draft: Array, most_words: Array
) -> tuple[Array, Array]:
    """Returns the best line [] that can safely be made of a sentence, and its expected ROUGE-1 F1.

    Args:
        xp: the array functions.
        weights: those of `network.shipped`.
        read: the story.
        number: [] the sentence's, from `carrier`.
        draft: [1] the decoder's own line, for `passage`.
        most_words: [] 0 is no limit. If no safe line is so short, the shortest is returned.
    """
    pieces = words.split(xp, read.texts[number : number + 1])
    plain, found = words.plain(xp, pieces), network.read(xp, weights, pieces)
    is_enclosed = _is_enclosed(xp, plain)
    is_glued = xp.matches(pieces, f"{GLUE}.*")
    is_tied = _before(xp, is_enclosed) | (is_glued & xp.matches(plain, "n't|'[a-z]*"))
    is_tied |= _before(xp, plain == "&")
    is_fixed = is_enclosed | is_tied | _after(xp, is_tied)
    spelled = _spelled(xp, xp.rewrite(pieces, (Rewrite(GLUE, ""),)), plain, found, is_fixed)

    sizes = xp.float64(xp.count_words(xp.rewrite(xp.lower(spelled), _RUNS)))
    is_suggested = _has_stem(
        xp, words.plain(xp, words.split(xp, draft + " " + _title(xp, read))), xp.lower(spelled)
    )
    logits = xp.float64(found.wanted) + UNSUGGESTED + (SUGGESTED - UNSUGGESTED) * xp.float64(is_suggested)
    worth = sizes * xp.sigmoid(logits)
    lines = pruning.lines(xp, plain, found, is_tied | _is_whole_of_share(xp, plain), worth, sizes)

    def with_next(texts: Array) -> Array:
        is_written = (lines.kept[xp.size(texts)] > 0) & (spelled != "")
        stays_glued = is_glued & (_before(xp, is_written) | xp.matches(plain, "[,;:!?]"))
        parts = xp.where(is_written, xp.where(stays_glued, spelled, " " + spelled), "")
        return xp.concat([texts, xp.rewrite("\n" + xp.join(parts) + "\n", _TIDY)])

    texts = xp.repeat_while(lambda done: xp.size(done) < xp.size(lines.risks), with_next, pieces[:0])
    excess = xp.where(most_words > 0, xp.maximum(xp.count_words(texts) - most_words, 0), 0)
    scores = pruning.scores(xp, lines, worth, sizes)
    best = xp.best_first(scores - 10 * xp.float64(excess))[:1]
    return _with_capital(xp, xp.take(texts, best))[0], xp.take(scores, best)[0]


def _spelled(xp: Arrays, written: Array, plain: Array, found: Logits, is_fixed: Array) -> Array:
    """Returns each word [N] as a headline has it: verbs in its tense, articles and helping verbs empty."""
    is_sure = (xp.max(xp.softmax(found.tenses), axis=1) > SURE) & ~is_fixed
    is_sure &= ~xp.any(xp.matches(plain, _DATED)) | xp.matches(plain, f"will|would|{SPEECH_VERB}")
    tenses = xp.where(is_sure, pruning.likeliest(xp, found.tenses), UNCHANGED)
    verbs, unknown = network.lexicon(), xp.rewrite(written, (Rewrite(".+", ""),))
    singular, plural = (xp.look_up(forms, written, unknown) for forms in (verbs.singular, verbs.plural))
    is_have, is_been, is_unwritten = (
        xp.matches(written, "ha(?:s|ve|d)"),
        written == "been",
        tenses == UNWRITTEN,
    )
    is_present = (singular != "") & ((tenses == SINGULAR) | (tenses == PLURAL))
    is_present &= ~_before(xp, is_have & ~is_unwritten)
    spelled = xp.where(is_present, xp.where(tenses == SINGULAR, singular, plural), written)
    spelled = xp.where((tenses == FUTURE) & xp.matches(written, "will|would"), _PLAN + written, spelled)

    is_helper = is_unwritten & (
        xp.matches(written, "is|are|was|were") | (is_have & _after(xp, is_present | is_been))
    )
    is_helper |= is_been & _before(xp, is_helper)
    is_silent = xp.matches(plain, _SILENT) & (xp.softmax(found.roles)[:, SILENT] > 0.5)
    return xp.where((is_helper | is_silent) & ~is_fixed, "", spelled)


def _is_enclosed(xp: Arrays, plain: Array) -> Array:
    """Marks the words [N] after which a quotation or a bracket is still open."""
    straight = xp.cumsum(xp.int32(xp.matches(plain, "\"|``|''"))) % 2
    depth = xp.cumsum(xp.int32(xp.matches(plain, r"[(\[“]")) - xp.int32(xp.matches(plain, r"[)\]”]")))
    return (straight > 0) | (depth > 0)


def _is_whole_of_share(xp: Arrays, plain: Array) -> Array:
    """Marks the words [N] that say what a share is of, up to a pause: "10 percent of staff in Ohio"."""
    marked = (plain == "of") & _before(xp, xp.matches(plain, "percent|cent|.*%|half|third|quarter"))
    goes_on = ~xp.matches(plain, _PAUSE)
    for _ in range(SHARE_REACH):
        marked |= _before(xp, marked) & goes_on
    return marked


def _before(xp: Arrays, flags: Array) -> Array:
    """Returns for each of [N] the flag of the word before it."""
    return xp.concat([xp.zeros_like(flags[:1]), flags[:-1]])


def _after(xp: Arrays, flags: Array) -> Array:
    return xp.concat([flags[1:], xp.zeros_like(flags[:1])])


def _content(xp: Arrays, text: Array) -> Array:
    plain = words.plain(xp, words.split(xp, text))
    return xp.take(
        plain, xp.nonzero(xp.has_letter_or_digit(plain) & ~xp.matches(plain, one_of(english.FUNCTION_WORDS)))
    )


def _has_stem(xp: Arrays, text: Array, asked: Array) -> Array:
    """Tells which of the asked words [n] start as one of a text's words does."""
    numbers = xp.number_starts(xp.concat([text, asked]), STEM)
    return xp.any(numbers[xp.size(text) :, None] == numbers[None, : xp.size(text)], axis=1)


def _with_capital(xp: Arrays, line: Array) -> Array:
    """Raises the first letter of a line [1], but not that of "iPhone"."""
    first, rest = (xp.rewrite(line, (Rewrite("(.)(.*)", group),)) for group in (r"\1", r"\2"))
    return xp.where(xp.matches(line, "[a-z]+(?:[^A-Za-z].*)?"), xp.upper(first) + rest, line)
