"""The rows of the table: what each one measures."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from itertools import pairwise
from statistics import median

from benchmarks.bench import TWO_DECODERS, Bench, Json, Peer
from benchmarks.drivers.protocol import CPU_KERNELS
from benchmarks.flops import step_flops
from benchmarks.processes import Failure, Finished
from benchmarks.table import Line, rates, ratios
from pgbidir.config import Config

NAMES = (
    "training",
    "limit",
    "opennmt_training",
    "see_training",
    "bidirectional",
    "shortlist",
    "bfloat16",
    "mixed_bfloat16",
    "gpu_kernels",
    "accumulate",
    "self_critical",
    "decoding",
    "opennmt_decoding",
    "see_decoding",
    "shortlist_decoding",
    "bbs",
    "memory",
    "startup",
    "compiles",
    "lengths",
)

Lines = Iterator[Line]

_BASE = "pgbidir"
_LONG_BATCH = 4
_OBJECTIVES: dict[str, Json] = {
    "likelihood": {"objective": "likelihood"},
    "mixed": {"objective": "self_critical"},
    "pure": {"objective": "self_critical", "rl_weight": 1.0},
}


class Rows:
    """Each of `NAMES` is a method, or one for each peer. What several rows need is measured once."""

    def __init__(self, bench: Bench, peers: Sequence[Peer], checkpoint: str, wanted: Sequence[str]) -> None:
        self.bench, self.workload, self.peers = bench, bench.workload, peers
        self.checkpoint, self.wanted = checkpoint, wanted

    def chosen(self) -> dict[str, Callable[[], Lines]]:
        rows = {name: getattr(self, name) for name in NAMES if hasattr(self, name)}
        for peer in self.peers:
            rows[f"{peer.driver}_training"] = partial(self.peer_training, peer)
            rows[f"{peer.driver}_decoding"] = partial(self.peer_decoding, peer)
        return {name: rows[name] for name in NAMES if name in rows and name in self.wanted}

    def training(self) -> Lines:
        result = self._training
        note = f"{result['parameters'][_BASE]:,} parameters; peak {result['peak']:.2f} GB; {result['device']}"
        yield Line("training step", self._steps, "s", "its spread is that of the summaries' lengths too")
        yield Line("training examples, pgbidir", self._examples_a_second(self._steps), "/s", note)

    def limit(self) -> Lines:
        library, flops = max(self.bench.multiply()["flops"].items(), key=lambda item: median(item[1]))
        work = [step_flops(self.workload.config, self.workload.lengths(rows)) for rows in self.bench.batches]
        limits = [one / median(flops) for one in work]
        yield Line("matrix multiplication", [one / 1e9 for one in flops], "GFLOPS", f"best in {library}")
        yield Line("a step's matrix products at that rate", limits, "s", f"{median(work) / 1e9:.3g} GFLOP")
        yield Line("training step against that limit", ratios(self._steps, limits), "x")

    def peer_training(self, peer: Peer) -> Lines:
        result = self.bench.train_peer(peer)
        note = f"{result['parameters']:,} parameters; peak {result['peak']:.2f} GB; {result['version']}"
        yield Line(f"training examples, {peer.name}", self._examples_a_second(result["seconds"]), "/s", note)
        speed = ratios(result["seconds"], self._steps)
        yield Line(f"training speed against {peer.name}", speed, "x")

    def bidirectional(self) -> Lines:
        seconds, parameters = self._variants["seconds"], self._variants["parameters"]["bidirectional"]
        cost = ratios(seconds["bidirectional"], seconds[_BASE])
        yield Line("bidirectional step against one decoder", cost, "x", f"{parameters:,} parameters")

    def shortlist(self) -> Lines:
        measure = f"training speed with a shortlist of {self.bench.size.shortlist:,}"
        yield Line(measure, _speed_up(self._variants, "shortlist"), "x")

    def bfloat16(self) -> Lines:
        yield Line("training speed in bfloat16", _speed_up(self._variants, "bfloat16"), "x")

    def mixed_bfloat16(self) -> Lines:
        yield Line("training speed in mixed_bfloat16", _speed_up(self._variants, "mixed_bfloat16"), "x")

    def gpu_kernels(self) -> Lines:
        if self._training["device"] == "GPU":
            result = self.bench.train({_BASE: TWO_DECODERS, CPU_KERNELS: TWO_DECODERS})
            speed = ratios(result["seconds"][CPU_KERNELS], result["seconds"][_BASE])
            yield Line("training speed, the GPU's kernels against the CPU's", speed, "x")

    def accumulate(self) -> Lines:
        yield Line("training speed with the batch in 2 parts", _speed_up(self._variants, "accumulate"), "x")

    def self_critical(self) -> Lines:
        """An untrained model is the worst case, since its summaries all run to the limit."""
        paulus, ours = Config.create(preset="paulus_ml"), self.workload.config
        widths = {
            name: min(getattr(one, name) for one in (paulus, ours)) for name in ("emb_dim", "hidden_dim")
        }
        yield from self._self_critical_costs("untrained pointer-generator", {})
        yield from self._self_critical_costs(
            "untrained paulus_ml, with its own words", {"preset": "paulus_ml"} | widths
        )
        if self.checkpoint:
            # The rate is so low that the few steps leave its summaries as long as they were.
            yield from self._self_critical_costs(self.checkpoint, {"lr": 1e-6}, self.checkpoint)

    def _self_critical_costs(self, note: str, model: Json, checkpoint: str = "") -> Lines:
        variants = {name: model | objective for name, objective in _OBJECTIVES.items()}
        seconds = self.bench.train(variants, checkpoint=checkpoint)["seconds"]
        for name in ("mixed", "pure"):
            cost = ratios(seconds[name], seconds["likelihood"])
            yield Line(f"{name} self-critical step against a likelihood step", cost, "x", note)

    def decoding(self) -> Lines:
        yield Line(
            "beam search articles, pgbidir", self._articles_a_second, "/s", _search_note(self._decoding)
        )

    def peer_decoding(self, peer: Peer) -> Lines:
        result = self.bench.decode_peer(peer)
        theirs = rates(result["batch_size"], result["seconds"])
        yield Line(f"beam search articles, {peer.name}", theirs, "/s", _search_note(result))
        # Timed again here, because a shared machine's speed drifts within minutes.
        ours = self.bench.decode({_BASE: {}})
        speed = ratios(rates(ours["batch_size"], ours["seconds"][_BASE]), theirs)
        yield Line(f"beam search speed against {peer.name}", speed, "x")

    def shortlist_decoding(self) -> Lines:
        words = self.bench.size.shortlist
        result = self.bench.decode({_BASE: {}, "shortlist": {"shortlist": words}})
        yield Line(f"beam search speed with a shortlist of {words:,}", _speed_up(result, "shortlist"), "x")

    def bbs(self) -> Lines:
        model = {} if self.checkpoint else TWO_DECODERS
        searches = {name: model | {"search": name} for name in ("beam", "bbs")}
        seconds = self.bench.decode(searches, self.checkpoint)["seconds"]
        weights = self.checkpoint or "random weights"
        yield Line("bbs articles", rates(self.bench.articles, seconds["bbs"]), "/s", weights)
        yield Line("bbs time against beam", ratios(seconds["bbs"], seconds["beam"]), "x")

    def memory(self) -> Lines:
        tenth, whole = self._on_tenth.peak_gigabytes, self._on_whole.peak_gigabytes
        yield Line("peak memory in training, a tenth of the corpus", [tenth], "GB")
        yield Line("peak memory in training, all of it", [whole], "GB")
        yield Line("peak memory, all against a tenth", [whole / tenth], "x")

    def startup(self) -> Lines:
        for corpus, finished in (("a tenth of the corpus", self._on_tenth), ("all of it", self._on_whole)):
            seconds = [_first_step_at(finished)]
            yield Line(f"start to the first step's end, {corpus}", seconds, "s", "with no cache")
        again = self.bench.run_training_command(self.workload.whole, resume=True)
        yield Line("the same, on resuming", [_first_step_at(again)], "s")

    def compiles(self) -> Lines:
        result = self.bench.count_compiles()
        note = (
            f"{result['shapes']} shapes in {result['batches']:,} batches; "
            f"{sum(result['traces'])} traces of all the step's functions"
        )
        yield Line("compiles of the step in an epoch", [max(result["traces"])], "", note)

    def lengths(self) -> Lines:
        lengths, rows = self.bench.size.source_lengths, self.bench.batches[0][:_LONG_BATCH]
        variants = {str(length): {"max_enc_steps": length, "batch_size": len(rows)} for length in lengths}
        batches = [list(range(len(rows)))] * self.bench.repeats
        seconds = self.bench.train(variants, self.workload.lengthened(rows, max(lengths)), batches)["seconds"]
        for length, times in seconds.items():
            yield Line(f"step with {length} source tokens", times, "s", f"batch {len(rows)}")
        for short, long in pairwise(seconds):
            yield Line(f"{long} source tokens against {short}", ratios(seconds[long], seconds[short]), "x")

    @cached_property
    def _training(self) -> Json:
        return self.bench.train({_BASE: {}})

    @cached_property
    def _variants(self) -> Json:
        """The wanted ones share a process, and so one baseline."""
        changes: dict[str, Json] = {
            "bidirectional": TWO_DECODERS,
            "shortlist": {"shortlist": self.bench.size.shortlist},
            "bfloat16": {"precision": "bfloat16"},
            "mixed_bfloat16": {"precision": "mixed_bfloat16"},
            "accumulate": {"accumulate": 2},
        }
        return self.bench.train(
            {_BASE: {}} | {name: changes[name] for name in changes if name in self.wanted}
        )

    @cached_property
    def _decoding(self) -> Json:
        return self.bench.decode({_BASE: {}})

    @cached_property
    def _on_tenth(self) -> Finished:
        return self.bench.run_training_command(self.workload.tenth)

    @cached_property
    def _on_whole(self) -> Finished:
        return self.bench.run_training_command(self.workload.whole)

    @property
    def _steps(self) -> list[float]:
        return self._training["seconds"][_BASE]

    @property
    def _articles_a_second(self) -> list[float]:
        return rates(self._decoding["batch_size"], self._decoding["seconds"][_BASE])

    def _examples_a_second(self, seconds: Sequence[float]) -> list[float]:
        return rates(self.workload.config.batch_size, seconds)


def _speed_up(result: Json, variant: str) -> list[float]:
    return ratios(result["seconds"][_BASE], result["seconds"][variant])


def _search_note(result: Json) -> str:
    return f"batch {result['batch_size']}; peak {result['peak']:.2f} GB"


def _first_step_at(finished: Finished) -> float:
    for seconds, line in finished.output:
        if line.startswith("training: step "):
            return seconds
    raise Failure("the training command printed no line for its first step")
