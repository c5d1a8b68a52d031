"""pgbidir's training step: its time under several settings, and how often an epoch compiles it."""

import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np

from benchmarks.drivers.protocol import CPU_KERNELS, VOCAB, alternately, serve
from pgbidir.checkpoint.experiment import load_checkpoint
from pgbidir.config import Config
from pgbidir.data.corpus import load_corpus
from pgbidir.data.dataset import Dataset
from pgbidir.data.examples import Batch, with_shortlist
from pgbidir.data.vocab import Vocab
from pgbidir.runtime import import_tensorflow, own_process

own_process()
tf = import_tensorflow()

from pgbidir.checkpoint.restore import new_model, restore_model  # noqa: E402
from pgbidir.layers.kernels import has_gpu  # noqa: E402
from pgbidir.training.device import device_kernels  # noqa: E402
from pgbidir.training.step import Step, are_finite  # noqa: E402


def train(job: dict) -> dict:
    """Each of the job's `variants`, which are settings by name, on the same batches."""
    works, parameters = {}, {}
    for name, settings in job["variants"].items():
        if job["checkpoint"]:
            step = _trained_step(job["checkpoint"], settings)
        else:
            step = _fresh_step(job, Config.create(**settings), by_device=name != CPU_KERNELS)
        dataset = _dataset(job, step)
        works[name] = _warmed_up(step, [_batch(dataset, rows) for rows in job["batches"]])
        parameters[name] = step.model.count_params()
    device = "GPU" if has_gpu() else "CPU"
    return {"seconds": alternately(works, len(job["batches"])), "parameters": parameters, "device": device}


def compiles(job: dict) -> dict:
    step = _fresh_step(job, Config.create(**job["settings"]))
    dataset = _dataset(job, step)
    places = range(dataset.batches_per_epoch)
    shapes = _one_of_each_shape(map(dataset.batch, places))
    # The further batches would show a compilation that anything but a shape causes.
    for number, batch in enumerate([*shapes, *map(dataset.batch, places[:4])]):
        _train_on(step, batch, number)
    functions = [one for one in vars(step).values() if hasattr(one, "experimental_get_tracing_count")]
    traces = [function.experimental_get_tracing_count() for function in functions]
    return {"batches": len(places), "shapes": len(shapes), "traces": traces}


def _dataset(job: dict, step: Step) -> Dataset:
    assert step.model.vocab
    corpus = load_corpus(job["data"], "", step.config, Path(tempfile.mkdtemp(dir=job["folder"])))
    return Dataset(corpus, step.model.vocab, step.config)


def _batch(dataset: Dataset, rows: list[int]) -> Batch:
    """These rows as training would be given them."""
    batch, config = dataset.batch_of(np.array(rows)), dataset.config
    return with_shortlist(batch, config.shortlist, dataset.vocab_size) if config.uses_shortlist else batch


def _fresh_step(job: dict, config: Config, by_device: bool = True) -> Step:
    kernels = device_kernels(config) if by_device else None
    return Step(new_model(config, Vocab.read(Path(job["folder"], VOCAB)), kernels), config)


def _trained_step(path: str, settings: dict) -> Step:
    checkpoint = load_checkpoint(path)
    config = Config.layered(settings, checkpoint.config.of_model())
    return Step(restore_model(checkpoint, config, device_kernels(config)), config)


def _warmed_up(step: Step, batches: list[Batch]) -> Callable[[int], None]:
    for batch in _one_of_each_shape(batches):
        _train_on(step, batch, 0)
    return lambda turn: _train_on(step, batches[turn], turn)


def _train_on(step: Step, batch: Batch, number: int) -> None:
    if not are_finite(step(batch, number, coverage=step.config.coverage)):
        raise RuntimeError("a step was not finite, and so skipped its update")


def _one_of_each_shape(batches: Iterable[Batch]) -> list[Batch]:
    return list({tuple(map(np.shape, tf.nest.flatten(batch))): batch for batch in batches}.values())


if __name__ == "__main__":
    serve(train=train, compiles=compiles)
