"""What holds for every search."""

import subprocess
import sys

import numpy as np
import pytest

from pgbidir.errors import UserError
from pgbidir.search import search, search_name
from tests.search.fake import SOURCE, Fake, Scripted, problem
from tests.search.oracle import Reader, flipped, settings, written

every_search = pytest.mark.parametrize(
    "flags",
    [
        *({"search": name} for name in ("greedy", "beam", "backward", "bbs", "rescore", "consensus")),
        {"search": "bbs", "bbs_align": "content", "bbs_final": "joint"},
    ],
    ids=lambda flags: "-".join(flags.values()),
)


@every_search
def test_neighbours_change_nothing(flags):
    forward, backward = Fake(1, holes=0.2), Fake(2, holes=0.2)
    config, names, min_lengths = settings(**flags, coverage_penalty=0.3), [5, 1, 8, 2, 7], [0, 4, 1, 7, 2]
    together = search(problem(forward, backward, names, min_lengths), config)
    for name, min_length, found in zip(names, min_lengths, together, strict=True):
        [alone] = search(problem(forward, backward, [name], min_length), config)
        np.testing.assert_equal([vars(one) for one in found], [vars(one) for one in alone])


@every_search
def test_a_trace_is_the_teacher_forced_one_in_reading_order(flags):
    forward, backward, config = Fake(3), Fake(4), settings(**flags)
    for article, found in enumerate(search(problem(forward, backward, range(8)), config)):
        for one in found:
            if config.search == "backward":
                rows = [*reversed(range(len(one.ids))), *[len(one.ids)] * one.stopped]
                trace = Reader(backward, article, config).trace(flipped(written(one)))
                trace = [np.array(part)[rows] for part in trace]
            else:
                trace = Reader(forward, article, config).trace(written(one))
            for ours, theirs in zip((one.log_probs, one.attention, one.p_gen), trace, strict=True):
                np.testing.assert_array_equal(ours, theirs)


@every_search
@pytest.mark.parametrize("gamma", [0.0, 0.7, 1.0])
def test_no_impossible_word_is_written(gamma, flags):
    forward, backward = Fake(5, words=6, holes=0.6), Fake(6, words=6, holes=0.6)
    config = settings(**flags, gamma=gamma, beam_size=5, block_ngram=2, block_unk=True)
    for found in search(problem(forward, backward, range(20), 2), config):
        assert found
        for one in found:
            assert np.isfinite([one.score, *one.log_probs]).all()
            assert one.attention.shape == (len(written(one)), SOURCE)


@every_search
def test_no_articles_give_no_summaries(flags):
    assert search(problem(Fake(1), Fake(2), []), settings(**flags)) == []


@pytest.mark.filterwarnings("ignore:invalid value")
def test_a_diverged_model_is_named():
    with pytest.raises(UserError, match="NaN"):
        search(problem(Scripted(lambda prefix: {4: np.nan})), settings())


def test_auto_follows_the_model():
    assert [search_name(settings("auto"), bidirectional) for bidirectional in (False, True)] == [
        "beam",
        "bbs",
    ]
    assert search_name(settings("greedy"), False) == search_name(settings("greedy"), True) == "greedy"


@pytest.mark.parametrize("name", ["backward", "bbs", "rescore", "consensus"])
def test_a_search_that_needs_a_backward_decoder_says_so(name):
    with pytest.raises(UserError, match=f"^--search={name} needs a backward decoder.*--search=beam.*$"):
        search(problem(Fake(1)), settings(name))


def test_search_imports_no_tensorflow(pytestconfig):
    code = "import sys, pgbidir.search; sys.exit('tensorflow' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True, cwd=pytestconfig.rootpath)
