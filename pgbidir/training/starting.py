"""The weights and the optimizer as a command finds them: resumed, taken from another model, or new."""

from pgbidir.checkpoint.restore import restore_model, warm_start
from pgbidir.config import Config
from pgbidir.models.initialization import initialize
from pgbidir.models.pointer_generator import PointerGenerator
from pgbidir.training.distribution import Replicas
from pgbidir.training.preparation import Origin
from pgbidir.training.step import Step
from pgbidir.training.team import Team


def first_step(origin: Origin, config: Config, replicas: Replicas, team: Team) -> Step:
    with replicas.scope():
        network = restore_model(origin.resumed, config) if origin.resumed else _new_model(origin, config)
        step = Step(network, config, replicas)
    if origin.resumed:
        step.optimizer.assign(origin.resumed.optimizer)
    elif team.size > 1:  # each worker has read its own --init_from and --word_vectors
        network.assign(team.from_chief(network.values()))
    return step


def _new_model(origin: Origin, config: Config) -> PointerGenerator:
    network = PointerGenerator(config, config.tuned)
    initialize(network, config)
    network.assign(origin.tables)
    if origin.donor:  # its own tables, if it has any, are the ones that its weights know
        warm_start(network, origin.donor)
    if origin.vectors:
        table = network.embedding.embeddings.numpy()
        table[list(origin.vectors)] = list(origin.vectors.values())
        network.embedding.embeddings.assign(table)
    return network
