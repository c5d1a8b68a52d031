"""The page in real Chromium, with a real pointer and keyboard."""

import itertools
import json
import os
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest

from pgbidir import Config, Summary
from pgbidir.documents import Record
from pgbidir.evaluation import report
from pgbidir.summary import CheckedSentence, SourceSentence
from pgbidir.text.tokenizer import tokenize
from tests import random_selectors, texts
from tests.needs import require

ARTICLE = 'Ada (aged 36) can\'t sail.\n\n"Rain," she said.'
SOURCE = tuple(tokenize(ARTICLE, "ptb"))
RAW = Record(ARTICLE, (), "news.txt", tokenized=False)
SUMMARY = Summary(
    summary="Ada blames rain",
    tokens=("ada", "blames", "rain"),
    source=SOURCE,
    attention=np.eye(len(SOURCE))[[SOURCE.index(word) for word in ("ada", "said", "rain")]],
    p_gen=np.array([0.1, 0.9, 0.5]),
    log_probs=np.log([0.9, 0.4, 0.8]),
    draft=("ada", "likes", "rain"),
)
FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync --window-size=1200,800 --remote-debugging-pipe"""


class Browser:
    """Speaks the DevTools protocol over Chromium's pipe, so that no driver and no port is needed."""

    def __init__(self, process):
        self._process, self._ids, self._session, self._unread = process, itertools.count(1), {}, b""
        self.events = []
        target = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Runtime", "Network"):
            self.call(f"{domain}.enable")

    def call(self, method, **params):
        message = {"id": next(self._ids), "method": method, "params": params} | self._session
        self._process.stdin.write(json.dumps(message).encode() + b"\0")
        while (reply := self._receive()).get("id") != message["id"]:
            pass
        return reply["result"]

    def _receive(self):
        while b"\0" not in self._unread:
            data = self._process.stdout.read(1 << 16)
            assert data, "Chromium has quit"
            self._unread += data
        text, _, self._unread = self._unread.partition(b"\0")
        self.events.append(json.loads(text))
        return self.events[-1]

    def heard(self, method):
        return [event["params"] for event in self.events if event.get("method") == method]

    def open(self, path):
        self.point(0, 0)
        self.events.clear()
        self.call("Page.navigate", url=path.as_uri())
        while not self.heard("Page.loadEventFired"):
            self._receive()

    def each(self, selector, value="node.textContent"):
        script = f"[...document.querySelectorAll({selector!r})].map(node => {value})"
        return self.call("Runtime.evaluate", expression=script, returnByValue=True)["result"]["value"]

    def point(self, x, y):
        self.call("Input.dispatchMouseEvent", type="mouseMoved", x=x, y=y)

    def hover(self, selector):
        (box,) = self.each(selector, "node.getBoundingClientRect().toJSON()")
        self.point(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)

    def tab(self):
        self.call("Input.dispatchKeyEvent", type="keyDown", key="Tab", windowsVirtualKeyCode=9)

    def lit(self):
        """The article's words that are painted."""
        colours = self.each(".source span", "[node.textContent, getComputedStyle(node).backgroundColor]")
        return [word for word, colour in colours if not colour.endswith(", 0)")]


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    require(chromium := shutil.which("chromium"), "run .ci/install-chromium")
    flags = [*FLAGS.split(), f"--user-data-dir={tmp_path_factory.mktemp('chromium')}"]
    flags += ["--no-sandbox"] if os.geteuid() == 0 else []  # it does not start as root otherwise
    command = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", chromium, *flags]
    # Chromium quits when its pipe closes.
    with subprocess.Popen(command, bufsize=0, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        yield Browser(process)


@pytest.fixture
def show(browser, tmp_path):
    def show(*pairs, config=None, **extras):
        page = report.Report(config or Config(tokenizer="ptb", search="bbs"), **extras)
        for record, summary in pairs:
            page.add(record, summary)
        page.write(tmp_path / "report.html")
        browser.open(tmp_path / "report.html")
        return browser

    yield show
    assert not browser.heard("Runtime.exceptionThrown")
    requests = [event["request"]["url"] for event in browser.heard("Network.requestWillBeSent")]
    assert requests == [(tmp_path / "report.html").as_uri()]


def test_a_checked_sentence_stands_beside_its_support_and_its_passage(show):
    kept = CheckedSentence("Ada <b>can't</b> sail.", 0.914, "Ada (aged 36) can't sail.", "a")
    own = CheckedSentence("It rained.", 1.0, "It rained.", "a", rejected="<i>It snowed.</i>")
    page = show((RAW, Summary(f"{kept.text} {own.text}", checked=(kept, own))))
    assert page.each(".checked tr:nth-child(2) td") == ["0.91", kept.text, kept.passage]
    assert page.each(".checked tr:nth-child(3) del") == [own.rejected]


def test_pointing_or_tabbing_lights_a_words_attention(show):
    page = show((RAW, SUMMARY))
    assert page.lit() == ["Ada", "Rain", "said"]
    page.hover(".summary span:nth-child(2)")
    assert page.lit() == page.each(".peak") == ["said"]
    assert page.each(".readout") == ["0% copied · p_gen 0.90 · probability 0.40"]
    page.point(0, 0)
    assert page.lit() == ["Ada", "Rain", "said"]
    page.tab()
    assert page.lit() == ["Ada"]


def test_colour_follows_the_share_that_was_copied(show):
    page = show((RAW, SUMMARY))
    assert page.each(".summary span", "node.style.getPropertyValue('--share')") == ["100%", "0%", "63%"]
    assert len(set(page.each(".summary span", "getComputedStyle(node).backgroundColor"))) == 3
    assert page.each(".generated") == ["blames"]


def test_the_draft_stands_beside_the_summary_and_the_article_is_as_written(show):
    page = show((RAW, SUMMARY))
    summary, draft = page.each(".summary, .draft", "node.getBoundingClientRect().toJSON()")
    assert summary["top"] == draft["top"] and summary["right"] < draft["left"]
    assert (page.each(".draft"), page.each(".dropped")) == (["Ada likes rain"], ["likes"])
    assert page.each(".source", "node.innerText") == [ARTICLE.replace("\n\n", "\n")]


def test_markup_stays_text(show):
    words = ("</script>", "<script>document.title='x'</script>", "<img/src=x>", "<!--", "{{data}}", "&lt;")
    text = " ".join(words)
    record = Record(text, (), "", tokenized=True, name=text)
    arrays = {"attention": np.eye(6), "p_gen": np.zeros(6), "log_probs": np.zeros(6)}
    summary = Summary(text, words, source=words, draft=words, alternatives=(Summary(text),), **arrays)
    page = show((record, summary), likeliest=lambda *_: [[(words[2], 0.5)]] * 6)
    page.tab()
    assert page.each("li") == [f"{text} 0.000"] * 2 and words[2] in page.each(".runners-up")[0]
    assert page.each("h2, .text") == [f"1 · {text}", text, text, text]
    assert page.each("img, script", "node.tagName") == ["SCRIPT", "SCRIPT"]


def test_a_long_run_with_empty_and_cut_articles(show, monkeypatch):
    monkeypatch.setattr(report, "MAX_ARTICLES", 25)
    page = show((RAW, Summary()), *[(RAW, replace(SUMMARY, draft=None, cut=True))] * 29)
    assert page.each("#settings")[0].startswith("The first 25 of 30 articles")
    empty, cut, *rest = page.each("article")
    assert "It is empty" in empty and f"first {len(SOURCE)} tokens" in cut and "draft" not in cut
    assert len(rest) == 18
    assert page.each("#more", "(node.click(), node.hidden)") == [True]
    assert len(page.each("article")) == 25


def test_used_sentences_are_marked_with_their_dropped_words_and_terms(show):
    first, second = SOURCE[:9], SOURCE[9:]
    used = ("ada", "ca", "n't", "sail", ".")
    sentences = (
        SourceSentence(
            0, ARTICLE.split("\n")[0], first, {"content": 1.5, "novelty": -0.25}, "Ada can't sail.", used
        ),
        SourceSentence(1, ARTICLE.split("\n")[2], second, {"content": 0.5, "novelty": -2.0}),
    )
    page = show((RAW, Summary("Ada can't sail.", used, source=SOURCE, sentences=sentences)))
    assert page.each(".source tr", "[...node.children].map(cell => cell.textContent)") == [
        ["", "", "content", "novelty"],
        ["1", "Ada (aged 36) can't sail.", "1.50", "-0.25"],
        ["2", '"Rain," she said.', "0.50", "-2.00"],
    ]
    assert page.each(".used td:first-child") == ["1"]
    struck = page.each(".source del", "[node.textContent, getComputedStyle(node).textDecorationLine]")
    assert struck == [[" (aged 36)", "line-through"]]
    assert page.each(".chosen span") == ["Ada can't sail."] and not page.each(".matrix, .readout")


def test_documents_stand_under_their_names_and_headings_and_a_click_finds_a_sentence(show):
    heading = "<img/src=x> Costs"
    documents = [f"# Floods\n\n{texts.FLOOD}\n\n## {heading}\n\n{texts.article(0, 60)}", texts.article(1)]
    records = [
        Record(text, (), "", False, name) for text, name in zip(documents, ("north", "<b>"), strict=True)
    ]
    summarizer = random_selectors.summarizer().searching(together=True, sentences=30)
    [(_, summary)] = pairs = list(summarizer.pairs(records))
    page = show(*pairs, config=summarizer.config)
    assert (page.each(".source .name"), page.each(".heading")) == (["north", "<b>"], ["Floods", heading])
    assert page.each(".decoder", "node.offsetHeight") == [0, 0] and not page.each("img, b")
    assert page.each(".chosen") == [f"{summary.summary} "] and len(page.each(".used")) == 30

    def last_is_in_view():
        *_, row = page.each(".used", "node.getBoundingClientRect().toJSON()")
        (box,) = page.each(".source", "node.getBoundingClientRect().toJSON()")
        return box["top"] <= row["top"] and row["bottom"] <= box["bottom"]

    assert not last_is_in_view()
    page.each(".chosen span:last-of-type", "node.click()")
    assert last_is_in_view()


def test_runners_up_unknown_words_and_the_matrix(show):
    likeliest = [[("ada", 0.9), ("she", 0.05)], [("likes", 0.5), ("blames", 0.4)], []]
    page = show((RAW, SUMMARY), vocab={*SOURCE, "blames", "likes"} - {"ada"}, likeliest=lambda *_: likeliest)
    assert page.each("article .unknown") == ["Ada"] * 3
    page.hover(".summary span:nth-child(2)")
    assert page.each(".runners-up") == ["Runners-up: likes 0.500"]
    page.each(".matrix", "(node.open = true, node.ontoggle())")
    (box,) = page.each("canvas", "node.getBoundingClientRect().toJSON()")
    x, y = 110 + 13 * SOURCE.index("said") + 6, 13 + 6
    opacities = [
        page.each("canvas", f"node.getContext('2d').getImageData({2 * at}, {2 * y}, 1, 1).data[3]")
        for at in (x, x - 13)
    ]
    assert opacities[0] == [255] and opacities[1] < [30]
    page.point(box["x"] + x * box["width"] / 1040, box["y"] + y)
    assert page.each(".cell") == ["blames → said: 1.00"]
