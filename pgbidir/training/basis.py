"""When two validation losses can be compared."""

from pgbidir.data.dataset import Dataset


def basis_of(dataset: Dataset, coverage: bool) -> str:
    """All that a loss on `dataset` depends on, other than the model. Checkpoints store this text."""
    config = dataset.config
    weighting = f"gamma {config.gamma:g}, coverage {f'{config.cov_loss_wt:g}' if coverage else 'off'}"
    # Otherwise the corpus itself is cut to that length, and its fingerprint says so.
    cut = f", cut to {config.max_dec_steps}" if config.fit_lengths else ""
    return f"{len(dataset)} of {dataset.corpus.fingerprint}{cut}, {weighting}"
