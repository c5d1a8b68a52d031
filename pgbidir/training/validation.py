"""The loss on a whole data set."""

from collections import defaultdict

from pgbidir.checkpoint.contents import Validation
from pgbidir.config import Config
from pgbidir.data.dataset import Dataset
from pgbidir.models.pointer_generator import PointerGenerator
from pgbidir.training.basis import basis_of
from pgbidir.training.distribution import ONE_DEVICE, Replicas
from pgbidir.training.losses import losses


class Validator:
    def __init__(
        self, network: PointerGenerator, dataset: Dataset, config: Config, replicas: Replicas = ONE_DEVICE
    ) -> None:
        self.dataset, self.replicas = dataset, replicas
        compiled = network.compiled(lambda batch, coverage: losses(network, batch, config, coverage))
        self._losses = replicas.over_rows(compiled, config.accumulate)

    def __call__(self, coverage: bool) -> tuple[dict[str, float], Validation]:
        totals: dict[str, float] = defaultdict(float)
        for batch in self.dataset.one_pass():
            for name, value in self.replicas.floats(self._losses(batch, coverage)).items():
                totals[name] += value
        return dict(totals), Validation(totals["total"], basis_of(self.dataset, coverage))
