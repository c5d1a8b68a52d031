"""A pointer-generator with a selector beside it, after Gehrmann et al.'s bottom-up attention."""

from typing import Any

import keras
import tensorflow as tf

from pgbidir.data.examples import Batch
from pgbidir.layers.selector import Selector
from pgbidir.models.base import Figures
from pgbidir.models.pointer_generator import PointerGenerator, opening
from pgbidir.models.selector import selector_logits, selector_losses, selector_scores
from pgbidir.selecting.network import SelectorScores


@keras.saving.register_keras_serializable("pgbidir")
class BottomUp(PointerGenerator):
    """The selector chooses a faithful summary's sentences, and the words that a free one may copy.

    The two parts share only the vocabulary, and the generator's weights keep their names. So
    `--model=bottom_up --init_from=X --freeze_generator` gives any pointer-generator a selector.
    """

    def build(self, input_shape: None) -> None:
        super().build(input_shape)
        self.selector = Selector(self.config)
        self.selector.build(None)

    def outputs_for(self, batch: Batch, coverage: bool) -> dict[str, Any]:
        generated = (
            {} if self.config.freeze_generator else super().outputs_for(opening(batch, self.config), coverage)
        )
        return generated | {"selector": selector_logits(self.selector, batch)}

    def losses_for(self, batch: Batch, outputs: dict[str, Any], training: bool, coverage: bool) -> Figures:
        selected = selector_losses(outputs["selector"], batch, self.config)
        if self.config.freeze_generator:
            return selected
        generated = super().losses_for(opening(batch, self.config), outputs, training, coverage)
        sums = {name: selected[name] + generated[name] for name in ("total", "loss")}
        return selected | generated | sums | {"selector_loss": selected["total"]}

    def score_sentences(self, source: tf.Tensor, lengths: tf.Tensor, source_features: Any) -> SelectorScores:
        """Scores articles as `SentenceSelector.score_sentences` does."""
        return selector_scores(self.selector, source, lengths, source_features)
