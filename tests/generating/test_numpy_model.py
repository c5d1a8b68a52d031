"""The NumPy twin against the Keras model."""

import subprocess
import sys

import numpy as np
import pytest

from pgbidir.config import Config
from pgbidir.generating.numpy_model import NumpyStepper, supports
from pgbidir.generating.stepping import Stepper
from pgbidir.search import Problem, search
from tests.models import samples

SOURCES = [example.source for example in samples.examples(4)]
MASKS = [np.arange(len(source)) % 2 for source in SOURCES]  # the first allows no word


def found_by(stepper, config, **options):
    forward, *backward = stepper.directions(SOURCES, **options)
    problem = Problem(forward, next(iter(backward), None), np.full(len(SOURCES), 2), full_stop=-1)
    return [one for ones in search(problem, config.replace(search="auto")) for one in ones]


SUPPORTED = ["baseline", "see", "rev", "crossed", "norev_shared", "both_tied"]


@pytest.mark.parametrize(
    ("variant", "masks"),
    [(samples.VARIANTS[name], []) for name in SUPPORTED]
    + [({"attend_first": True, "coverage": True}, []), (samples.VARIANTS["both_tied"], MASKS)],
    ids=[*SUPPORTED, "TF1", "bottom-up"],
)
def test_a_search_finds_what_it_finds_on_the_keras_model(variant, masks):
    model = samples.network(**variant, min_dec_steps=2, beam_size=3)
    assert supports(model.config)
    ours = found_by(NumpyStepper(model.values(), model.config), model.config, copy_masks=masks)
    theirs = found_by(Stepper(model, max_positions=11, beam_size=3), model.config, copy_masks=masks)
    assert [(one.ids, one.draft) for one in ours] == [(one.ids, one.draft) for one in theirs]
    for one, other in zip(ours, theirs, strict=True):
        assert one.score == pytest.approx(other.score, abs=1e-4)
        assert one.log_probs == pytest.approx(other.log_probs, abs=1e-4)
        assert one.p_gen == pytest.approx(other.p_gen, abs=1e-5)
        assert one.attention == pytest.approx(other.attention[:, : one.attention.shape[1]], abs=1e-5)


def test_it_claims_no_other_variant():
    claimed = {name for name, settings in samples.VARIANTS.items() if supports(Config.create(**settings))}
    assert claimed == set(SUPPORTED)


def test_the_shipped_model_never_imports_tensorflow(pytestconfig):
    program = """if True:
        import sys, pgbidir
        (one,) = pgbidir.Summarizer.load().stream(open("examples/article.txt", encoding="utf-8").read())
        assert one.copied.any() and not {"tensorflow", "keras"} & sys.modules.keys()
    """
    subprocess.run([sys.executable, "-c", program], cwd=pytestconfig.rootpath, check=True)
