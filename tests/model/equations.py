"""The model as the papers write it: one article, one step at a time, in float64."""

import numpy as np

from pgbidir.special import START, STOP, UNK


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def softmax(x):
    return np.exp(x - x.max()) / np.exp(x - x.max()).sum()


class Equations:
    def __init__(self, weights, config):
        self.w = {name: value.astype(np.float64) for name, value in weights.items()}
        self.config = config

    def lin(self, name, *parts):
        return np.concatenate(parts) @ self.w[f"{name}/kernel"] + self.w[f"{name}/bias"]

    def embed(self, id):
        return self.w["embedding/embeddings"][id if id < self.config.vocab_size else UNK]

    def lstm(self, name, x, c, h):
        i, j, f, o = np.split(self.lin(name, x, h), 4)
        c = sigmoid(f + 1) * c + sigmoid(i) * np.tanh(j)
        return c, sigmoid(o) * np.tanh(c)

    def read(self, direction, source):
        """-> outputs in the article's order, final c, final h."""
        order = 1 if direction == "forward" else -1
        c = h = np.zeros(self.config.hidden_dim)
        outputs = []
        for id in source[::order]:
            c, h = self.lstm(f"encoder/{direction}", self.embed(id), c, h)
            outputs.append(h)
        return np.array(outputs[::order]), c, h

    def start(self, decoder, source):
        if self.config.wiring == "norev":
            return self.read(decoder, source)
        if self.config.wiring == "rev":
            return self.read({"forward": "backward", "backward": "forward"}[decoder], source)
        (m_f, c_f, h_f), (m_b, c_b, h_b) = self.read("forward", source), self.read("backward", source)
        c, h = self.lin(f"{decoder}/bridge_c", c_f, c_b), self.lin(f"{decoder}/bridge_h", h_f, h_b)
        return np.hstack([m_f, m_b]), np.maximum(c, 0), np.maximum(h, 0)

    def attend(self, decoder, memory, c, h, coverage):
        name = f"{decoder}/attention"
        covered = np.outer(coverage, self.w[f"{name}/w_c"]) if self.config.coverage else 0
        hidden = np.tanh(memory @ self.w[f"{name}/w_h"] + self.lin(f"{name}/query", c, h) + covered)
        return softmax(hidden @ self.w[f"{name}/v"])

    def p_vocab(self, decoder, output, shortlist):
        name = "forward/projection" if self.config.share_projection else f"{decoder}/projection"
        kernel = self.w["embedding/embeddings" if self.config.tie_embedding else f"{name}/kernel"]
        logits = kernel @ output + self.w[f"{name}/bias"]
        return softmax(
            logits if shortlist is None else np.where(np.isin(range(len(logits)), shortlist), logits, -np.inf)
        )

    def steps(self, decoder, source, targets, shortlist=None):
        """Teacher forcing: each step's P over the extended vocabulary, attention, p_gen and coverage loss."""
        memory, c, h = self.start(decoder, source)
        context, coverage = np.zeros(memory.shape[1]), np.zeros(len(source))
        for previous in [START, *targets[:-1]]:
            x = self.lin(f"{decoder}/input", self.embed(previous), context)
            c, h = self.lstm(f"{decoder}/cell", x, c, h)
            attention = self.attend(decoder, memory, c, h, coverage)
            context = attention @ memory
            p_gen = (
                sigmoid(self.lin(f"{decoder}/pointer", context, c, h, x))[0] if self.config.pointer_gen else 1
            )
            p_vocab = self.p_vocab(decoder, self.lin(f"{decoder}/output", h, context), shortlist)
            p = np.concatenate([p_gen * p_vocab, np.zeros(len(source))])
            np.add.at(p, source, (1 - p_gen) * attention)
            yield p, attention, p_gen, np.minimum(attention, coverage).sum()
            coverage = coverage + attention

    def terms(self, decoder, example, shortlist=None):
        """[steps, 2]: -log P(y_t), and the coverage loss."""
        words, limit = example.target, self.config.max_dec_steps
        targets = [*words, STOP][:limit] if decoder == "forward" else [*words[: limit - 1][::-1], STOP]
        steps = self.steps(decoder, example.source, targets, shortlist)
        return np.array(
            [(-np.log(p[y]), overlap) for y, (p, _, _, overlap) in zip(targets, steps, strict=True)]
        )
