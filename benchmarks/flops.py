"""The arithmetic that no implementation of See et al.'s model can avoid."""

from collections.abc import Iterable

from pgbidir.config import ModelConfig


def step_flops(config: ModelConfig, lengths: Iterable[tuple[int, int]]) -> int:
    """Of a training step's matrix products, over examples with these numbers of source and target tokens.

    Padding, recomputation and all elementwise work count for nothing.
    """
    # A multiply-add is two operations, and each product is matched by two in the gradient.
    return 2 * 3 * sum(_multiply_adds(config, source, target) for source, target in lengths)


def _multiply_adds(config: ModelConfig, source: int, target: int) -> int:
    E, H, V = config.emb_dim, config.hidden_dim, config.vocab_size
    A = 2 * H  # the width of the encoder's output
    lstm = (E + H) * 4 * H
    bridge = 2 * A * H
    per_source_token = 2 * lstm + A * A  # both directions, and the attention's keys
    attention = 2 * H * A + 2 * source * A  # the query, then the scores and the context
    decoder_input, switch, output, projection = (E + A) * E, A + 2 * H + E, (H + A) * H, H * V
    per_target_token = decoder_input + lstm + attention + switch + output + projection
    return bridge + source * per_source_token + target * per_target_token
