"""The searches on a real network."""

import numpy as np
import pytest

from pgbidir.generating.stepping import Stepper
from pgbidir.search import Problem, search
from pgbidir.special import STOP
from tests.models import samples
from tests.models.equations import Equations

SOURCES = [example.source for example in samples.examples(5)]


@pytest.fixture(scope="module")
def network():
    network = samples.network(tuned=True, **samples.VARIANTS["rev"], min_dec_steps=2, beam_size=3)
    # Likelier stops, so that articles finish, and leave the batch, at different steps.
    stop = np.arange(samples.V) == STOP
    network.assign({"forward/projection/bias": 2.0 * stop, "backward/projection/bias": 3.5 * stop})
    return network


@pytest.fixture(scope="module")
def find(network):
    stepper = Stepper(network, max_positions=11, beam_size=3)

    def run(sources, **settings):
        problem = Problem(*stepper.directions(sources), min_lengths=np.full(len(sources), 2), full_stop=-1)
        return search(problem, network.config.replace(**settings))

    return run


@pytest.mark.parametrize(("name", "decoder", "order"), [("beam", "forward", 1), ("backward", "backward", -1)])
def test_a_search_score_is_the_teacher_forced_score_of_its_words(network, find, name, decoder, order):
    equations, results = Equations(network.values(), network.config), find(SOURCES, search=name)
    assert len({len(found[0].ids) for found in results}) > 1
    for source, found in zip(SOURCES, results, strict=True):
        for one in found:
            targets = [*one.ids[::order], *[STOP] * one.stopped]
            steps = equations.steps(decoder, source, targets)
            total = sum(np.log(p[y]) for y, (p, *_) in zip(targets, steps, strict=True))
            assert one.score == pytest.approx(total / (len(targets) + 1), rel=1e-4)


@pytest.mark.parametrize(
    "settings",
    [{"search": "beam"}, {"search": "bbs"}, {"search": "bbs", "bbs_align": "content"}, {"search": "rescore"}],
    ids=str,
)
def test_neighbours_in_the_batch_change_no_summary(find, settings):
    together = find(SOURCES, **settings)
    for source, found in zip(SOURCES, together, strict=True):
        (alone,) = find([source], **settings)
        assert [one.ids for one in alone] == [one.ids for one in found]
        assert [one.score for one in alone] == pytest.approx([one.score for one in found], rel=1e-4)
