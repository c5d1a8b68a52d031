"""The loss on a whole data set."""

from collections import defaultdict

from pgbidir.checkpoint.contents import Validation
from pgbidir.config import Config
from pgbidir.data.dataset import Dataset
from pgbidir.model.network import Network
from pgbidir.training.losses import losses


class Validator:
    def __init__(self, network: Network, dataset: Dataset, config: Config) -> None:
        self.dataset, self.config = dataset, config
        self._losses = network.compiled(lambda batch, coverage: losses(network, batch, config, coverage))

    def __call__(self, coverage: bool) -> tuple[dict[str, float], Validation]:
        totals: dict[str, float] = defaultdict(float)
        parts = self.config.accumulate
        for batch in self.dataset.one_pass():
            for index in range(parts):
                for name, value in self._losses(batch.part(index, parts), coverage).items():
                    totals[name] += float(value)
        weighting = f"gamma {self.config.gamma}, coverage {coverage and self.config.cov_loss_wt}"
        basis = f"{len(self.dataset)} of {self.dataset.corpus.fingerprint}, {weighting}"
        return dict(totals), Validation(totals["total"], basis)
