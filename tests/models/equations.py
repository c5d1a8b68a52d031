"""The model as the papers write it: one article, one step at a time, in float64."""

from typing import NamedTuple

import numpy as np

from pgbidir.special import START, STOP, UNK


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def softmax(x):
    return np.exp(x - x.max()) / np.exp(x - x.max()).sum()


class Step(NamedTuple):
    p: np.ndarray  # over the extended vocabulary
    attention: np.ndarray
    p_gen: float
    overlap: float  # the coverage loss
    generated: np.ndarray  # p without copying


class Equations:
    def __init__(self, weights, config):
        self.w = {name: value.astype(np.float64) for name, value in weights.items()}
        self.config, self.parts = config, "ch" if config.cell == "lstm" else "h"

    def lin(self, name, *parts):
        return np.concatenate(parts) @ self.w[f"{name}/kernel"] + self.w[f"{name}/bias"]

    def known(self, id):
        return id if id < self.config.vocab_size else UNK

    def embed(self, id):
        return self.w["embedding/embeddings"][self.known(id)]

    def lstm(self, name, x, c, h):
        i, j, f, o = np.split(self.lin(name, x, h), 4)
        c = sigmoid(f + 1) * c + sigmoid(i) * np.tanh(j)
        return c, sigmoid(o) * np.tanh(c)

    def gru(self, name, x, h):
        z, r, _ = np.split(sigmoid(self.lin(name, x, h)), 3)
        candidate = np.tanh(np.split(self.lin(name, x, r * h), 3)[2])
        return (z * h + (1 - z) * candidate,)

    def cell(self, name, x, state):
        """A state is (c, h) or (h,)."""
        return getattr(self, self.config.cell)(name, x, *state)

    def scan(self, encoder, direction, inputs):
        """-> the outputs in the inputs' order, and the final state."""
        order = 1 if direction == "forward" else -1
        state, outputs = np.zeros((len(self.parts), self.config.hidden_dim)), []
        for x in inputs[::order]:
            state = self.cell(f"{encoder}/{direction}", x, state)
            outputs.append(state[-1])
        return np.array(outputs[::order]), np.array(state)

    def wired(self, encoder, decoder, inputs):
        other = {"forward": "backward", "backward": "forward"}[decoder]
        if self.config.wiring == "crossed":
            return self.scan(encoder, decoder, inputs)[0], self.scan(encoder, other, inputs)[1]
        directions = {"both": ["forward", "backward"], "rev": [other], "norev": [decoder]}[self.config.wiring]
        return map(np.hstack, zip(*(self.scan(encoder, one, inputs) for one in directions), strict=True))

    def inputs(self, source, source_features):
        """Each word's embedding, and those of its features."""
        ids = dict(source_features)
        if "tf" in self.config.feature_names:
            shares = [source.count(id) / len(source) for id in source]
            ids["tf"] = np.searchsorted(self.w["features/tf_edges"], shares)
        if "idf" in self.config.feature_names:
            ids["idf"] = self.w["features/idf_buckets"][list(map(self.known, source))].astype(int)
        features = [self.w[f"features/{name}/embeddings"][ids[name]] for name in self.config.feature_names]
        return np.hstack([list(map(self.embed, source)), *features])

    def sentences(self, decoder, inputs, numbers):
        (forward, _), (backward, _) = (self.scan("encoder", one, inputs) for one in ("forward", "backward"))
        spans = [np.flatnonzero(numbers == number) for number in range(numbers[-1] + 1)]
        ends = np.array([[*forward[span[-1]], *backward[span[0]]] for span in spans])
        outputs, _ = self.wired("sentences/encoder", decoder, ends)
        return np.hstack([outputs, self.w["sentences/embeddings"][: len(spans)]])

    def attend(self, decoder, memory, state, coverage, sentences, numbers):
        name, kind, positions = f"{decoder}/attention", self.config.attention, np.arange(len(memory))
        covered = np.outer(coverage, self.w[f"{name}/w_c"]) if self.config.coverage else 0
        hidden = np.tanh(memory @ self.w[f"{name}/w_h"] + self.lin(f"{name}/query", *state) + covered)
        attention = softmax(hidden @ self.w[f"{name}/v"])
        if kind == "hierarchical":
            hidden = np.tanh(sentences @ self.w[f"{name}/w_s"] + self.lin(f"{name}/sentence_query", *state))
            attention *= softmax(hidden @ self.w[f"{name}/v_s"])[numbers]
        if kind == "local":
            p = len(memory) * sigmoid(self.w[f"{name}/v_p"] @ np.tanh(state[-1] @ self.w[f"{name}/w_p"]))
            radius = self.config.local_radius
            attention *= (abs(positions - p) <= radius) * np.exp(-((positions - p) ** 2) / (radius**2 / 2))
        return attention / attention.sum()

    def p_vocab(self, decoder, output, shortlist):
        name = "forward/projection" if self.config.share_projection else f"{decoder}/projection"
        kernel = self.w["embedding/embeddings" if self.config.tie_embedding else f"{name}/kernel"]
        logits = kernel @ output + self.w[f"{name}/bias"]
        return softmax(
            logits if shortlist is None else np.where(np.isin(range(len(logits)), shortlist), logits, -np.inf)
        )

    def steps(self, decoder, source, targets, shortlist=None, source_features=None):
        """Teacher forcing."""
        config = self.config
        source_features = {name: source_features[:, i] for i, name in enumerate(config.source_features)}
        inputs, numbers = self.inputs(source, source_features), source_features.get("sentence")
        memory, final = self.wired("encoder", decoder, inputs)
        sentences = None if numbers is None else self.sentences(decoder, inputs, numbers)
        state, context, coverage = final, np.zeros(memory.shape[1]), np.zeros(len(source))
        if config.wiring == "both":
            bridged = zip(self.parts, final, strict=True)
            state = [np.maximum(self.lin(f"{decoder}/bridge_{name}", part), 0) for name, part in bridged]
        for previous in [START, *targets[:-1]]:
            x = self.lin(f"{decoder}/input", self.embed(previous), context)
            state = self.cell(f"{decoder}/cell", x, state)
            if config.attention == "none":
                attention, context = np.zeros(len(source)), final[-1]
            else:
                attention = self.attend(decoder, memory, state, coverage, sentences, numbers)
                context = attention @ memory
            seen = {"soft": [context, *state, x], "switch": [state[-1], context, self.embed(previous)]}
            pointer = config.pointer_kind
            p_gen = sigmoid(self.lin(f"{decoder}/pointer", *seen[pointer]))[0] if pointer in seen else 1
            p_vocab = self.p_vocab(decoder, self.lin(f"{decoder}/output", state[-1], context), shortlist)
            generated = np.concatenate([p_gen * p_vocab, np.zeros(len(source))])
            p = generated.copy()
            (np.maximum if pointer == "switch" else np.add).at(p, source, (1 - p_gen) * attention)
            yield Step(p, attention, p_gen, np.minimum(attention, coverage).sum(), generated)
            coverage = coverage + attention

    def likelihood(self, step, source, y):
        """What training raises."""
        places = [i for i, id in enumerate(source) if id == y and step.attention[i]]
        if y >= self.config.vocab_size and not places:
            return step.generated[UNK]
        if self.config.pointer != "switch":
            return step.p[y]
        return (
            step.generated[y] if y < self.config.vocab_size else step.attention[places[0]] * (1 - step.p_gen)
        )

    def terms(self, decoder, example, shortlist=None):
        """[steps, 2]: -log P(y_t), and the coverage loss."""
        (source, words, source_features, _), limit = example, self.config.max_dec_steps
        targets = [*words, STOP][:limit] if decoder == "forward" else [*words[: limit - 1][::-1], STOP]
        steps = zip(targets, self.steps(decoder, source, targets, shortlist, source_features), strict=True)
        return np.array([(-np.log(self.likelihood(step, source, y)), step.overlap) for y, step in steps])
