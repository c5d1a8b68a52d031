"""Decides, from a parser's tree, which phrases a headline may do without. tools/train_clauses.py uses it.

A phrase is bound to its head unless a rule here frees it. The rules free what adds to an event, and not what
limits a statement or completes a word. Which words need completing is counted in the parsed corpus.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from pgbidir.headlines import network
from pgbidir.headlines.network import BOUND, OPTIONAL, SILENT
from pgbidir.text import english
from pgbidir.text.rewrites import GLUE


def listed(words: str) -> frozenset[str]:
    return frozenset(words.split())


DAYS = listed("monday tuesday wednesday thursday friday saturday sunday today yesterday tonight")
SPEECH = listed(
    "say tell report show announce add warn confirm claim write allege indicate suggest find reveal"
)
CHANGES = listed(
    "rise fall jump drop climb slip gain surge plunge tumble slide soar decline increase decrease grow "
    "shrink rally sink dip edge advance slump rebound slow ease improve double triple plummet contract "
    "expand widen narrow weaken strengthen retreat recover skid accelerate"
)
# What is said under one of these becomes a wider claim if it loses a phrase: "bans smoking [in parks]".
NEGATIVE = listed(english.NEGATIONS) | listed(
    "n't deny ban refuse fail stop reject halt avoid prevent block bar prohibit end lack doubt oppose "
    "cancel suspend quit abandon scrap unlikely only few little every all any each exit eliminate forbid "
    "cease dismiss clear acquit rule outlaw abolish discontinue shut freeze waive exempt against too enough "
    "impossible illegal moratorium if unless whether most leave withdraw"
)
MEASURES = listed(
    "result sale profit earning earnings revenue income loss price rate share stock index margin output "
    "production growth demand cost spending order export import inflation unemployment deficit surplus "
    "claim toll level"
)
# These start a phrase that gives an event's background.
BACKGROUND = listed(
    "after amid despite following follow during ahead due because thanks as while though although"
)
LIMITS = listed(english.CONDITIONS) | listed("according without than of per like unlike but versus instead")
OCCASIONS = listed(
    "statement interview filing move bid effort attempt sign deal report speech letter trading"
)
ADVERBS = listed(
    "also sharply strongly actively officially formally finally successfully quickly aggressively heavily "
    "broadly significantly dramatically abruptly unexpectedly immediately already currently quietly further"
) | listed(english.CONNECTIVES)
# No noun means something else without one of these.
ORNAMENTS = listed(
    "quarterly big major key top leading giant struggling troubled embattled massive huge senior popular "
    "prominent controversial sweeping landmark long-awaited beleaguered ailing veteran famous iconic"
)
# And with one of these, it is not simply what the noun says.
QUALIFIERS = listed(
    "former ex alleged possible potential likely suspected proposed planned expected fake false would-be "
    "future apparent purported so-called attempted failed near virtual partial temporary tentative "
    "preliminary interim acting deputy vice first second third fourth fifth last next other same own few "
    "little many much several only non negative positive weak strong poor good bad low high small slight "
    "mixed further additional late early due certain such previous prior limited minor conditional initial "
    "estimated reported presumed chief general national foreign unsuccessful mock artificial honorary "
    "assistant prospective probable rumored imminent pending wrong"
)
SUFFIXES = listed("inc corp co ltd plc ag sa nv llc lp ab se spa oyj asa corporation limited cos holdings &")
FIRMS = listed(
    "company companies bank firm group automaker carmaker retailer airline lender drugmaker insurer"
)
BODIES = listed("department union organization court council university city united")
OFFICES = listed("court judge jury regulator official prosecutor lawmaker senator authority")
SUBJECTS, OBJECTS = (
    ("nsubj", "nsubjpass", "expl", "csubj"),
    ("dobj", "attr", "acomp", "oprd", "ccomp", "xcomp"),
)
PAUSES = listed(", -- - – — ;")


@dataclass(eq=False)
class Word:
    place: int
    text: str
    dep: str
    tag: str
    lemma: str
    entity: str
    sentence: list["Word"] = field(repr=False)
    head: "Word" = field(init=False, repr=False)  # the root's is itself
    role: int | None = None  # once it is decided
    tense: int = network.UNCHANGED

    def __post_init__(self) -> None:
        self.low = self.text.lower().replace("’", "'")
        self.is_verb, self.is_name = self.tag.startswith(("VB", "MD")), self.tag.startswith("NNP")

    def children(self, *deps: str) -> list["Word"]:
        found = (one for one in self.sentence if one.head is self and one is not self)
        return [one for one in found if not deps or one.dep in deps]

    def ancestors(self) -> Iterator["Word"]:
        word = self
        while word.head is not word:
            yield (word := word.head)

    def phrase(self) -> list["Word"]:
        return [one for one in self.sentence if one is self or self in one.ancestors()]

    def beside(self, offset: int) -> "Word":
        """Returns a neighbour; past an end, the word itself."""
        return self.sentence[self.place + offset] if 0 <= self.place + offset < len(self.sentence) else self

    def has(self, words: Iterable[str], *deps: str) -> bool:
        return any(one.low in words for one in self.children(*deps))

    def is_set_off(self) -> bool:
        """Tells whether a comma or a dash parts its phrase from its head."""
        words = [one for one in self.phrase() if one.low not in PAUSES] or [self]
        return (words[0].beside(-1) if self.place > self.head.place else words[-1].beside(1)).low in PAUSES

    def take_place_of(self, old: "Word") -> None:
        """Becomes the head of the phrase that `old` heads."""
        others = old.children()
        self.head, self.dep = self if old.head is old else old.head, old.dep
        for one in (old, *others):
            if one is not self:
                one.head = self


def tree(parsed: dict[str, Any]) -> list[Word]:
    """Reads a line of tools/parse_leads.py."""
    words: list[Word] = []
    for place, (text, (_, *rest)) in enumerate(zip(parsed["words"], parsed["parse"], strict=True)):
        words.append(Word(place, text.lstrip(GLUE), *rest, words))
    for word, (head, *_) in zip(words, parsed["parse"], strict=True):
        word.head = words[head] if head < len(words) else word
    return words


class Usage:
    """How a corpus uses its words."""

    def __init__(self, corpus: Iterable[dict[str, Any]]) -> None:
        self.counts: Counter[tuple] = Counter()
        for parsed in corpus:
            headline = set(re.findall(r"[\w.&-]+", parsed["headline"].lower()))
            for word in tree(parsed):
                self.counts.update(self._uses(word, headline))

    def _uses(self, word: Word, headline: set[str]) -> Iterator[tuple]:
        key, after, children = (word.lemma, word.tag[0]), word.beside(1), word.children()
        yield from [key, (*key, "before", after.low)]
        if word.is_verb:
            key = (*key, is_transitive(word))
            yield from [key, *{(*key, one.low) for one in children if one.dep == "prep"}]
            if not any(
                one.dep in ("prep", "agent", "npadvmod", "advmod") and not is_background(one)
                for one in children
            ):
                yield *key, "alone"
        elif word.tag.startswith("N"):
            if not any(one.dep in ("amod", "compound", "nmod") for one in children):
                yield *key, "unmodified"
            if not any(one.place > word.place and one.dep in ("prep", "relcl", "acl") for one in children):
                yield *key, "alone"
        if word.entity == "ORG" and word.is_name:
            before = word.beside(-1)
            is_inside = before is not word and before.entity == "ORG" and before.is_name
            is_end = after is word or after.entity != "ORG" or after.tag == "POS"
            yield "name", before.low if is_inside else "", word.low, is_end
        if word.is_name and word.low in headline:
            yield from [
                (word.beside(-1).low, word.low, "in headline"),
                (word.low, after.low, after.low in headline),
            ]

    def share(self, word: Word, *use: str) -> float:
        """Returns how often this word, or this verb with or without an object, is used so."""
        key: tuple = (word.lemma, word.tag[0])
        key += (is_transitive(word),) * (word.is_verb and use[0] != "before")
        return self.counts[*key, *use] / (self.counts[key] + 2)

    def expects(self, word: Word, following: Word) -> bool:
        """Tells whether a word may need the one after it, as "toll" does "on". A rare one may need any."""
        if word.is_name or word.tag in ("CD", "-RRB-"):
            return False
        return self.counts[word.lemma, word.tag[0]] < 20 or self.share(word, "before", following.low) > 0.13

    def may_end(self, name: list[Word]) -> bool:
        """Tells whether a firm's name may end after these words, as both stories and headlines end it."""
        *_, before, last = "", *(one.low for one in name)
        ends, goes_on = (self.counts["name", before, last, is_end] for is_end in (True, False))
        dropped, kept = (self.counts[last, name[-1].beside(1).low, stays] for stays in (False, True))
        return (
            name[-1].beside(1).low not in BODIES and ends >= max(2, 0.1 * goes_on) and dropped >= max(3, kept)
        )


def is_transitive(verb: Word) -> bool:
    return bool(verb.children(*OBJECTS, "nsubjpass"))


def is_day(word: Word) -> bool:
    """Tells whether the phrase only names the day, as "late on Monday" does."""
    words = {one.low for one in word.phrase()} - listed("on late early morning afternoon evening night ,")
    return len(words) == 1 and words <= DAYS and word.dep in ("prep", "npadvmod", "advmod")


def is_date(word: Word) -> bool:
    noun = next(iter(word.children("pobj")), word)
    return noun.entity in ("DATE", "TIME") and word.low not in ("for", "until", "to", "from", "per")


def is_background(word: Word) -> bool:
    return is_day(word) or is_date(word) or word.low in BACKGROUND


def is_degree(word: Word) -> bool:
    """Tells whether it means little without what it is compared with: "lowest", "first", "a high"."""
    is_extreme = word.tag.startswith("NN") and word.lemma in ("high", "low", "peak")
    is_rank = word.entity == "ORDINAL" or word.low in ("first", "only") or re.search(r"-\w+est$", word.low)
    return (word.tag in ("JJS", "RBS") and word.low != "least") or is_extreme or bool(is_rank)


def is_limiting(word: Word) -> bool:
    """Tells whether a negation, a condition or the like is over this word, so that it may narrow a claim."""
    for one in word.ancestors():
        marks = one.children("neg", "det", "mark", "advmod", "amod", "predet", "preconj")
        marks += [
            mark for part in one.children(*SUBJECTS, "dobj") for mark in (part, *part.children("det", "amod"))
        ]
        if one.lemma in NEGATIVE or any(mark.low in NEGATIVE and mark is not word for mark in marks):
            return True
        if one.is_verb and one.children(*SUBJECTS) and one.dep not in ("ccomp", "relcl"):
            break
    return False


def mend_speaker(words: list[Word]) -> None:
    """Gives a speaker at the end all of "A, but B, X said", where the parser may give it only B."""
    for word in words:
        if word.low == "according" and word.beside(-1).low == "," and word.phrase()[-1] is words[-1]:
            word.head = [word, *word.ancestors()][-1]
        said = [one for one in word.children("ccomp") if one.place < word.place]
        if word.dep == "conj" and word.head.head is word.head and word.lemma in SPEECH and said:
            first = word.head
            word.head, word.dep, first.head, first.dep = word, "ROOT", word, "ccomp"
            said[0].head, said[0].dep = first, "conj"


def free_own_speaker(verb: Word) -> None:
    """In "Orrin will close, the company said", the subject is the speaker, and need not stand twice."""
    said, speakers = verb.children("ccomp"), verb.children("nsubj")
    if verb.lemma == "say" and len(said) == len(speakers) == 1 and said[0].place < verb.place:
        is_own = " ".join(one.low for one in speakers[0].phrase()) in ("it", *(f"the {one}" for one in FIRMS))
        if is_own and any(one.entity == "ORG" for one in said[0].children("nsubj")):
            said[0].head, said[0].dep = said[0], "ROOT"
            verb.head, verb.dep, verb.role = said[0], "advcl", OPTIONAL


def mend_name(last: Word, usage: Usage) -> None:
    """Parts a name from what describes it, and frees those of its words that headlines leave out."""
    name = [last]
    while (before := name[0].beside(-1)) is not name[0] and before.entity == last.entity:
        if last not in before.ancestors() or not (before.is_name or before.low == "&"):
            break
        name.insert(0, before)
    while (after := name[-1].beside(1)) is not name[-1] and after.low.replace(".", "") in SUFFIXES:
        if last not in after.ancestors() or (after.low == "&" and after.beside(1).low not in ("co", "co.")):
            break
        name.append(after)
    first = name[0]
    outside = [one for part in name for one in part.children() if one not in name]
    described = sorted(
        (
            one
            for one in outside
            if one.place < first.place and one.dep in ("compound", "nmod", "amod", "poss")
        ),
        key=lambda one: one.place,
    )
    is_whole = not any(one.entity == last.entity and one.dep == "prep" for one in outside)
    main = last
    if last.entity == "ORG" and len(name) > 1 and is_whole:
        main = first
        if first is not last:
            first.take_place_of(last)
        for word in name[1:]:
            is_suffix = word.low.replace(".", "") in SUFFIXES and (
                word.low != "&" or "co" in word.beside(1).low[:2]
            )
            is_common = word.place == first.place + 1 and first.low in ("news", "general", "first", "united")
            is_free = (is_suffix and not is_common) or usage.may_end(name[: name.index(word)])
            word.head, word.dep, word.role = word.beside(-1), "name", OPTIONAL if is_free else BOUND
    for word in outside:
        word.head = main
    if not described:
        return
    title = described[-1]
    is_title = title.tag.startswith("NN") and title.dep != "poss" and not title.entity
    if is_title and (last.entity == "PERSON" or not title.is_name):
        for word in described[:-1]:
            word.head = title
        is_famous = usage.counts[last.beside(-1).low, last.low, "in headline"] >= 8
        if last.entity == "ORG" or is_famous:
            title.role = OPTIONAL if not title.has(listed("late fake fictional")) else BOUND
            for word in name[:-1] if last.entity == "PERSON" and len(name) == 2 else ():
                word.role = OPTIONAL
        elif title.children("compound", "nmod", "poss"):  # "Orrin's chairman" says more than his name
            title.take_place_of(last)
            last.dep, last.role = "name", OPTIONAL
            for word in name[:-1]:
                word.head = last
    elif last.entity == "ORG" and last.low.replace(".", "") in SUFFIXES and title.entity in ("GPE", "NORP"):
        title.role = OPTIONAL


def bind_to_degrees(words: list[Word]) -> None:
    """Hangs "since May" from "lowest level", though the parser may give it to the verb."""
    degree = None
    for word in words:
        if word.low in PAUSES or (word.dep == "mark" and word.low != "since"):
            degree = None
        elif is_degree(word):
            degree = word.head if word.dep in ("amod", "advmod") else word
        elif degree and word.low in ("in", "since", "for", "among", "against", "ever", "yet", "so"):
            phrase = word.head if word.dep in ("mark", "advmod") and word.low in ("since", "so") else word
            if phrase is not degree and phrase not in degree.ancestors():
                phrase.head, phrase.role = degree, BOUND


def may_leave_verb(word: Word, usage: Usage) -> bool:
    verb, marks = word.head, {one.low for one in word.children("mark", "advmod", "aux")}
    subjects = verb.children(*SUBJECTS)
    is_event = verb.tag != "VBZ" and verb.tag != "VBP" and not verb.has(listed("can must should"), "aux")
    if word.dep in ("advmod", "cc") and not word.children("prep", "pcomp", "npadvmod", "advcl"):
        return word.low in ADVERBS and not (word.place and (is_limiting(word) or word.dep == "cc"))
    if (
        word.low in LIMITS
        or marks & (LIMITS - {"when"})
        or ("when" in marks and (verb.tag != "VBD" or verb.lemma == "be"))
    ):
        return False
    if word.place < verb.place and any(
        one.tag in ("PRP", "DT") or one.has(listed("that this its")) for one in subjects
    ):
        return False  # it has what the subject refers to
    if word.dep == "conj":
        is_shared = verb.beside(1).dep == "cc" and not word.children(*SUBJECTS)  # "bought and sold shares"
        is_own = word.children(*SUBJECTS) or word.tag in ("VBD", "VBZ") or not is_limiting(word)
        is_conceded = verb.has(("may", "might"), "aux")  # "It may be small, but ..."
        return (
            bool(is_own)
            and not is_conceded
            and not is_shared
            and not verb.has(listed("or nor"), "cc")
            and not verb.children("preconj")
        )
    # The comma before it may only close an insertion: "invited Verne, a pilot, to dinner".
    ended = [word.phrase()[0].beside(-2), *word.phrase()[0].beside(-2).ancestors()]
    is_resumed = word.place > verb.place and not is_background(word) and (word.dep == "prep" or "to" in marks)
    is_resumed &= any(
        one.dep in ("appos", "relcl", "acl") and one.is_set_off() and verb in one.ancestors() for one in ended
    )
    if word.is_set_off() and not is_resumed and word.dep in ("advcl", "prep", "npadvmod", "advmod"):
        is_frame = word.place < verb.place and word.dep != "advcl" and not is_background(word)
        is_frame &= not any(one.lemma in OCCASIONS for one in word.children("pobj"))
        is_speaker = word.lemma in SPEECH | {"cite", "base"} and word.place < verb.place
        return not (is_frame or is_speaker or (marks & {"to"} and word.place < verb.place))
    if is_limiting(word) or not is_event:
        return False
    stands_alone = verb.lemma in CHANGES or usage.share(verb, "alone") > 0.15
    completed = [
        one for one in verb.children("prep", "agent") if not is_background(one) and one.place < word.place
    ]
    if not (stands_alone or completed):
        return False
    has_amount = any(
        one.tag == "CD"
        for part in verb.children(*OBJECTS, "prep")
        for one in part.phrase()
        if part is not word
    )
    if word.dep == "advcl":
        is_purpose = (
            "to" in marks and verb.children("dobj") and not usage.expects(word.beside(-2), word.beside(-1))
        )
        is_cause = marks & BACKGROUND and word.children(*SUBJECTS)
        return bool(
            is_cause or "when" in marks or (is_purpose and verb.lemma not in ("use", "take", "need", "do"))
        )
    if word.dep in ("prep", "npadvmod", "advmod") and is_background(word) and word.low != "as":
        return word.low in BACKGROUND or (verb.tag == "VBD" and not word.has({"a"})) or not has_amount
    if word.dep == "npadvmod":
        return verb.lemma in CHANGES and word.entity == "PERCENT"
    if word.dep != "prep" or word.place < verb.place:
        return False
    if verb.lemma in CHANGES and not verb.children("dobj"):
        is_start = word.low == "from" and any(is_degree(one) or one.tag == "CD" for one in word.phrase())
        return is_start or (word.low == "on" and bool(subjects) and subjects[0].lemma not in ("it", "they"))
    if any(one.lemma in OCCASIONS for one in word.children("pobj")) and word.low == "in":
        return bool(is_transitive(verb) or completed)
    is_expected = usage.share(verb, word.low) > 0.2 or usage.expects(word.beside(-1), word)
    is_expected |= word.beside(-1) is verb and usage.share(verb, "alone") < 0.35
    return (
        bool(is_transitive(verb) or completed)
        and not is_expected
        and word.low in listed("in at on for by with over")
    )


def may_leave_noun(word: Word, usage: Usage) -> bool:
    noun = word.head
    if (
        word.dep in ("appos", "relcl", "acl", "prep", "amod", "advcl")
        and word.place > noun.place
        and word.is_set_off()
    ):
        is_list = word.dep == "appos" and word.children("conj") and word.is_name
        return not (word.low in LIMITS or word.has(LIMITS - {"when"}, "mark") or is_list)
    if word.entity and word.entity == noun.entity:
        return False
    if (
        word.low in ORNAMENTS
        and word.dep == "amod"
        and word.beside(1).tag != "CD"
        and not word.children("conj")
    ):
        return (
            not is_limiting(word) and not any(map(is_degree, noun.children())) and not noun.children("nummod")
        )
    is_speaker = noun.dep == "nsubj" and noun.head.lemma in SPEECH and noun.head.children("ccomp")
    if is_speaker and word.place > noun.place and word.dep in ("amod", "acl", "relcl", "prep"):
        return noun.lemma == "source" or (word.lemma in ("release", "publish") and word.dep == "acl")
    if word.low == "u.s." and noun.dep == "nsubj" and not noun.is_name:
        return noun.lemma in OFFICES or not (word.place or noun.children("prep", "poss"))
    if is_limiting(word) or noun.is_name or any(map(is_degree, [noun, *noun.children()])):
        return False
    # Without its modifier, an object is only less exact. A subject, or a figure, becomes another thing.
    is_one = noun.has(("a", "an"), "det")
    is_object = noun.dep in ("dobj", "pobj") and not any(one.dep in SUBJECTS for one in noun.ancestors())
    is_figure = noun.lemma in MEASURES or (
        noun.head.head.lemma in MEASURES | CHANGES and noun.head.low in ("of", "in")
    )
    if is_figure and word.dep in ("amod", "compound", "nmod"):
        return bool(re.fullmatch(r"\w+-quarter", word.low))
    if not (is_object or (is_one and noun.dep in SUBJECTS)):
        return False
    if word.dep == "amod" and word.place < noun.place:
        is_fixed = usage.share(word, "before", word.beside(1).low) > 0.15 or noun.has({"the"}, "det")
        is_plain = word.tag == "JJ" and not listed(word.low.replace("-", " ")) & (
            QUALIFIERS | {"than", "anti"}
        )
        return (
            is_plain and not is_fixed and not word.children("conj") and usage.share(noun, "unmodified") > 0.25
        )
    is_complete = usage.share(noun, "alone") > 0.45 or noun.children("compound") or noun.has({"of"}, "prep")
    if is_figure or not is_complete or word.place < noun.place:
        return False
    if word.dep == "relcl" or (word.dep == "acl" and word.tag in ("VBN", "VBG")):
        is_known = noun.dep == "dobj" or (
            is_one and (is_object or noun.children("compound")) and noun.lemma != "time"
        )
        return bool(is_known) and not noun.has({"the"}, "det") and not word.has({"to"}, "aux")
    return word.dep == "prep" and word.low not in LIMITS and not usage.expects(noun, word)


def is_silent(word: Word) -> bool:
    noun, after = word.head, word.beside(1)
    if word.low in ("a", "an", "the") and word.dep == "det":
        is_amount = after.low in listed(
            "few little lot number couple bit third quarter half dozen hundred million"
        )
        is_rate = word.low != "the" and noun.dep == "npadvmod"
        is_pair = word.place and word.beside(-1).low in listed("such half quite what many")
        return not (
            is_amount
            or is_rate
            or is_pair
            or after.low == "hague"
            or (noun.tag == "JJ" and noun.dep != "amod")
        )
    if word.low == "its" or (
        word.low in ("his", "her", "their") and noun.dep == "dobj" and noun.head.dep == "ROOT"
    ):
        return (
            word.dep == "poss" and noun.dep != "conj" and after.low != "own" and noun.dep not in SUBJECTS
        ) or (word.low == "its" and noun.lemma in MEASURES)
    return (
        word.low == "that" and word.dep == "mark" and noun.head.lemma == "say" and not noun.children("conj")
    )


def role_of(word: Word, usage: Usage) -> int:
    if word.head is word or word.dep in (*SUBJECTS, *OBJECTS):
        return BOUND
    if is_silent(word):
        return SILENT
    if is_day(word):
        is_free = word.head.lemma in SPEECH or word.head.tag == "VBD" or not is_limiting(word)
        is_free &= word.head.lemma not in ("be", "come", "begin", "start", "release", "publish") or (
            word.head.dep == "ROOT" and is_transitive(word.head)
        )
    else:
        is_free = may_leave_verb(word, usage) if word.head.is_verb else may_leave_noun(word, usage)
    return OPTIONAL if is_free else BOUND


def hang_marks(words: list[Word]) -> None:
    """Gives each comma, dash and "and" to the phrase that it comes with, so that they go together."""
    for word in words:
        if word.dep == "cc":
            later = [one for one in word.head.children("conj") if one.place > word.place]
            word.head = later[0] if later else word.head
    opened = []
    for word in words[1:-1]:
        if word.low not in PAUSES or word.dep != "punct" or word.children():
            continue
        sides = word.beside(-2 if word.beside(-1).dep == "punct" and word.place > 1 else -1), word.beside(1)
        left, right = ([one, *one.ancestors()] for one in sides)
        ended = [one for one in left if one not in right]  # the phrases that end here, the widest last
        begun = [one for one in right if one not in left]
        inserted = [one for one in ended if one in opened]
        is_after_head = begun and begun[-1].head.place < word.place
        if is_after_head and not (
            inserted
            and begun[-1].dep not in ("conj", "advcl", "appos", "relcl", "npadvmod")
            and begun[-1].role == BOUND
        ):
            opened.append(begun[-1])
            word.head = begun[-1]
        elif inserted and (is_after_head or ended[-1].dep in SUBJECTS or ended[-1] in opened):
            word.head = inserted[-1]
        elif (
            begun
            and begun[-1].is_set_off()
            and begun[-1].dep not in SUBJECTS
            and ended
            and ended[-1].dep in SUBJECTS
        ):
            word.head = begun[-1]  # "Orrin, citing costs, left"
        elif ended:
            word.head = ended[-1]
        word.role = BOUND


def bind_enclosed(words: list[Word]) -> None:
    """Makes a quotation, or what stands in brackets, one phrase. Only the second may go."""
    text = "".join(
        {"(": "(", ")": ")", "[": "(", "]": ")", "“": '"', "”": '"', '"': '"'}.get(one.text, "w")
        for one in words
    )
    for match in re.finditer(r'"[^"]+"|\([^()]+\)', text):
        inside = words[match.start() : match.end()]
        tops = [one for one in inside[1:-1] if one.head is one or one.head not in inside] or inside[1:2]
        top = min(tops, key=lambda one: len([*one.ancestors()]))
        if any(one in inside for one in top.ancestors()):
            continue
        for word in inside:
            word.tense = network.UNCHANGED
            if word is not top:
                word.role, word.head = (
                    BOUND,
                    top
                    if word.head not in inside[1:-1] or word.head is word or word.dep == "punct"
                    else word.head,
                )
        if match[0][0] == "(" and top.head is not top:
            top.role = OPTIONAL if not any(one.low in NEGATIVE for one in inside) else BOUND
        elif top.role == SILENT:
            top.role = BOUND


def set_tenses(verb: Word, subject: Word | None = None) -> None:
    """Gives a main verb the tense of a headline, unless its clause is denied or dated."""
    subject = next(iter(verb.children(*SUBJECTS)), subject)
    helpers = " ".join(one.low for one in verb.children("aux", "auxpass", "neg"))
    said = verb.children("ccomp")
    clause = [
        one for part in verb.children() if part.dep not in ("ccomp", "conj", "advcl") for one in part.phrase()
    ]
    own = {
        one.low
        for one in clause
        if not any(up.dep in ("relcl", "acl", "appos") for up in (one, *one.ancestors()))
    }
    is_dated = own & listed("last ago once since earlier previously long never") or any(
        re.fullmatch(r"(19|20)\d\d", one) for one in own
    )
    if (
        not subject
        or not verb.is_verb
        or is_dated
        or subject.tag in ("PRP", "EX", "DT", "WP")
        or subject.is_verb
    ):
        return
    is_joined = subject.children("conj") and any(one.low == "and" for one in subject.phrase())
    is_plural = subject.tag == "NNS" or is_joined or (subject.tag == "CD" and subject.low != "one")
    is_plural = (
        is_plural
        or (subject.tag == "NNPS" and subject.entity not in ("ORG", "GPE"))
        or subject.low == "police"
    )
    is_plural = helpers == "have" or (
        helpers != "has" and is_plural and not (subject.entity == "ORG" and not is_joined)
    )
    if verb.lemma == "be":
        is_state = verb.beside(1).dep in ("prep", "acomp") and not helpers and verb.tag != "VBD" and not said
        verb.tense = network.UNWRITTEN if is_state else network.UNCHANGED
    elif verb.tag == "VBD" and not helpers:
        verb.tense = network.PLURAL if is_plural else network.SINGULAR
    elif verb.tag == "VBN" and helpers in ("has", "have") and verb.beside(-1).low == helpers:
        if not any(
            one.low == "for" and is_date(one.children()[0]) for one in verb.children("prep") if one.children()
        ):
            verb.tense, verb.beside(-1).tense = (
                network.PLURAL if is_plural else network.SINGULAR,
                network.UNWRITTEN,
            )
    elif (verb.tag == "VBN" and re.fullmatch("is|are|was|were|ha(s|ve) been", helpers) and not said) or (
        verb.tag == "VBG" and helpers in ("is", "are") and not said
    ):
        verb.children("aux", "auxpass")[0].tense = network.UNWRITTEN
    elif helpers in ("will", "will be") and not verb.children("advmod"):
        verb.children("aux")[0].tense = network.FUTURE
    for one in said:
        if one.place < verb.place and verb.lemma in SPEECH:
            set_tenses(one)
        elif verb.lemma in ("say", "announce") and subject.is_name and is_own_plan(one):
            one.children("aux")[0].tense = network.FUTURE
    for one in verb.children("conj"):
        if one.children(*SUBJECTS) or verb.tense in (network.SINGULAR, network.PLURAL):
            set_tenses(one, subject)


def is_own_plan(verb: Word) -> bool:
    """Tells whether "Orrin said it would ..." may be "Orrin to ..."."""
    helpers = [one.low for one in verb.children("aux", "auxpass", "neg", "advmod")]
    is_own = verb.has(listed("it he she they"), "nsubj") and verb.lemma not in listed(
        "be have need like cost"
    )
    is_alone = not any(one.children("aux", *SUBJECTS) for one in verb.children("conj"))
    is_sure = not any(one.has(LIMITS, "mark") for one in verb.children("advcl"))
    return is_own and is_alone and is_sure and helpers in (["will"], ["would"])


def labelled(parsed: dict[str, Any], usage: Usage) -> list[Word]:
    """Returns a sentence's words, each with its head, role and tense."""
    words = tree(parsed)
    mend_speaker(words)
    for root in [word for word in words if word.head is word]:
        set_tenses(root)
        free_own_speaker(root)
    for word in words[::-1]:
        is_company = word.dep == "conj" and word.low in ("co", "co.")  # "Orrin & Co" is one name
        if word.is_name and word.entity in ("ORG", "PERSON") and word.dep != "name" and not is_company:
            is_inside = (
                word.beside(1) is not word
                and word.beside(1).entity == word.entity
                and word.dep in ("compound", "nmod")
            )
            if not is_inside and word.role is None and not word.children("name"):
                mend_name(word, usage)
    bind_to_degrees(words)
    for word in words:
        word.role = role_of(word, usage) if word.role is None else word.role
    hang_marks(words)
    bind_enclosed(words)
    return words
