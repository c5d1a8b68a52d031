"""Reading and writing the 2017 code's TensorFlow 1 checkpoints."""

import logging
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np

from pgbidir.checkpoint.contents import Checkpoint, DamagedCheckpoint, Progress, refuse_lfs_pointer
from pgbidir.config import Config, TrainConfig
from pgbidir.data.vocab import Vocab, as_vocab_file
from pgbidir.errors import UserError
from pgbidir.files import make_folder, move, staging, tensorflow_writing_to, write_text
from pgbidir.runtime import import_tensorflow
from pgbidir.special import SPECIAL_WORDS
from pgbidir.text.tokenizer import guess_style

log = logging.getLogger(__name__)

_DECODER = "seq2seq/decoder/attention_decoder"

# The whole map between our weights and the 2017 code's variables.
NAMES = {
    "embedding/embeddings": "seq2seq/embedding/embedding",
    "encoder/forward/kernel": "seq2seq/encoder/bidirectional_rnn/fw/lstm_cell/kernel",
    "encoder/forward/bias": "seq2seq/encoder/bidirectional_rnn/fw/lstm_cell/bias",
    "encoder/backward/kernel": "seq2seq/encoder/bidirectional_rnn/bw/lstm_cell/kernel",
    "encoder/backward/bias": "seq2seq/encoder/bidirectional_rnn/bw/lstm_cell/bias",
    "forward/bridge_c/kernel": "seq2seq/reduce_final_st/w_reduce_c",
    "forward/bridge_c/bias": "seq2seq/reduce_final_st/bias_reduce_c",
    "forward/bridge_h/kernel": "seq2seq/reduce_final_st/w_reduce_h",
    "forward/bridge_h/bias": "seq2seq/reduce_final_st/bias_reduce_h",
    "forward/input/kernel": f"{_DECODER}/Linear/Matrix",
    "forward/input/bias": f"{_DECODER}/Linear/Bias",
    "forward/cell/kernel": f"{_DECODER}/lstm_cell/kernel",
    "forward/cell/bias": f"{_DECODER}/lstm_cell/bias",
    "forward/attention/w_h": f"{_DECODER}/W_h",
    "forward/attention/v": f"{_DECODER}/v",
    "forward/attention/w_c": f"{_DECODER}/coverage/w_c",
    "forward/attention/query/kernel": f"{_DECODER}/Attention/Linear/Matrix",
    "forward/attention/query/bias": f"{_DECODER}/Attention/Linear/Bias",
    "forward/pointer/kernel": f"{_DECODER}/calculate_pgen/Linear/Matrix",
    "forward/pointer/bias": f"{_DECODER}/calculate_pgen/Linear/Bias",
    "forward/output/kernel": f"{_DECODER}/AttnOutputProjection/Linear/Matrix",
    "forward/output/bias": f"{_DECODER}/AttnOutputProjection/Linear/Bias",
    "forward/projection/kernel": "seq2seq/output_projection/w",
    "forward/projection/bias": "seq2seq/output_projection/v",
}
STEP = "global_step"

# The 2017 code applies these two as 1x1 convolutions, whose kernels have leading axes of size 1.
_LEADING_AXES = {"forward/attention/w_h": 2, "forward/attention/w_c": 3}
_TRANSPOSED = "forward/projection/kernel"  # [H, V] there, and [V, H] here

ACCUMULATOR = "adagrad/accumulator/"
_OURS = {theirs: ours for ours, theirs in NAMES.items()}
_OURS |= {f"{theirs}/Adagrad": ACCUMULATOR + ours for ours, theirs in NAMES.items()} | {STEP: STEP}

METADATA = "vocab_metadata.tsv"
STATE_FILES = ("checkpoint", "checkpoint_best")  # each names its folder's newest
LENGTHS = ("max_enc_steps", "min_dec_steps", "max_dec_steps")
_DECODE_FOLDER = re.compile(
    r"_(?P<max_enc_steps>\d+)maxenc_(?P<beam_size>\d+)beam_"
    r"(?P<min_dec_steps>\d+)mindec_(?P<max_dec_steps>\d+)maxdec"
)
_PART = re.compile(r"\.(index|meta|data-\d{5}-of-\d{5})$")
_NOT_PLAIN = re.compile(r"[][*?\\\ud800-\udfff]")  # a pattern's marks, and bytes that are not UTF-8


def our_name(variable: str) -> str | None:
    """Returns our name for a weight or an accumulator. TensorFlow 1.0 named an LSTM's otherwise."""
    variable = re.sub(r"lstm_cell/biases\b", "lstm_cell/bias", variable)
    return _OURS.get(re.sub(r"lstm_cell/weights\b", "lstm_cell/kernel", variable))


def in_our_shape(name: str, array: np.ndarray) -> np.ndarray:
    name = name.removeprefix(ACCUMULATOR)
    return array.T.copy() if name == _TRANSPOSED else array.reshape(array.shape[_LEADING_AXES.get(name, 0) :])


def in_their_shape(name: str, array: np.ndarray) -> np.ndarray:
    return array.T if name == _TRANSPOSED else array.reshape((1,) * _LEADING_AXES.get(name, 0) + array.shape)


def prefix_of(path: Path) -> Path | None:
    """Returns the prefix of the TF1 checkpoint that `path` names, or names a file of."""
    prefix = path.with_name(_PART.sub("", path.name)) if path.name else path
    return prefix if prefix in _prefixes(prefix.parent) else None


def files_of(prefix: Path) -> list[Path]:
    """Lists a checkpoint's own files, and the places where its vocabulary may be."""
    own = [file for file in prefix.parent.iterdir() if _PART.sub("", file.name) == prefix.name]
    return [*own, *_vocab_files(prefix)]


def _vocab_files(prefix: Path) -> list[Path]:
    return [prefix.parent / METADATA, prefix.absolute().parent.parent / "train" / METADATA]


def newest_in(folder: Path) -> Path | None:
    prefixes = _prefixes(folder)
    for state in map(folder.joinpath, STATE_FILES):
        text = state.read_text(errors="replace") if state.is_file() else ""
        # Only the last part counts: the folder may have come from another machine.
        named = re.search(r'^\ufeff?model_checkpoint_path: *"(?:.*[/\\])?(.+)"', text, re.MULTILINE)
        if named and folder / named[1] in prefixes:
            return folder / named[1]
    return max(prefixes, key=lambda prefix: (step_in_name(prefix), prefix.name), default=None)


def step_in_name(path: Path) -> int:
    return int(numbers[-1]) if (numbers := re.findall(r"-(\d+)", path.name)) else 0


def _prefixes(folder: Path) -> set[Path]:
    return {file.with_name(_PART.sub("", file.name)) for file in folder.glob("*") if _PART.search(file.name)}


def has_coverage(prefix: Path) -> bool:
    # An index leaves out the start that a name shares with the one before: the "c" of "calculate_pgen".
    index = Path(f"{prefix}.index")
    return index.is_file() and b"overage/w_c" in index.read_bytes()


def read(prefix: Path, vocab_path: str = "", optimizer: bool = True) -> Checkpoint:
    arrays = _arrays(prefix, optimizer)
    step = int(arrays.pop(STEP, step_in_name(prefix)))
    weights = {name: array for name, array in arrays.items() if name in NAMES}
    vocab_size, emb_dim = weights["embedding/embeddings"].shape
    vocab = _vocab(prefix, vocab_path, vocab_size)
    decoded_with, assumed = _unrecorded_settings(prefix)
    config = Config(
        **decoded_with,
        vocab_size=vocab_size,
        emb_dim=emb_dim,
        hidden_dim=len(weights["forward/cell/bias"]) // 4,
        pointer_gen="forward/pointer/kernel" in weights,
        coverage="forward/attention/w_c" in weights,
        attend_first=True,
        relax_min_dec_steps=False,
        tokenizer=guess_style(vocab.words),
    )
    accumulators = {name: array for name, array in arrays.items() if name not in NAMES}
    progress = Progress(step=step, coverage_since=step if config.coverage else None)
    return Checkpoint(config, vocab, weights, accumulators, progress, path=prefix, assumed=assumed)


def _unrecorded_settings(prefix: Path) -> tuple[dict[str, Any], dict[str, str]]:
    """Returns the lengths and the beam size, which only the name of a 2017 decode folder records.

    Also returns the lengths that are in doubt, each with the reason. Of several folders, one of this
    checkpoint's step is taken, and else the latest.
    """
    home = prefix.resolve().parent
    found = {
        folder: settings
        for folder in (home.parent if home.name in ("train", "eval") else home).glob("decode_*")
        if (settings := _decode_settings(folder))
    }
    if not found:
        return {}, dict.fromkeys(LENGTHS, "no decode folder beside it tells its lengths")
    chosen = max(found, key=lambda one: (step_in_name(one) == step_in_name(prefix), step_in_name(one), one))
    log.info("%s: its lengths and beam size, unless typed, are those of %s", prefix, chosen.name)
    disputed = [name for name in LENGTHS if len({settings[name] for settings in found.values()}) > 1]
    return found[chosen], dict.fromkeys(disputed, "the decode folders beside it disagree")


def _decode_settings(folder: Path) -> dict[str, int]:
    """Reads a folder's name. Ours, which have a settings.json, may only repeat what we assumed."""
    match = _DECODE_FOLDER.search(folder.name)
    if not match or not folder.is_dir() or (folder / "settings.json").exists():
        return {}
    settings: dict[str, Any] = {name: int(value) for name, value in match.groupdict().items()}
    try:
        Config(**settings)
    except UserError:
        return {}
    return settings


def _arrays(prefix: Path, optimizer: bool) -> dict[str, np.ndarray]:
    """Reads the variables, under our names and in our shapes."""
    data = sorted(file for file in prefix.parent.iterdir() if file.name.startswith(f"{prefix.name}.data-"))
    index = Path(f"{prefix}.index")
    for file in [index, *(data or [Path(f"{prefix}.data-00000-of-00001")])]:
        refuse_lfs_pointer(file)
    tf = import_tensorflow()
    blamed = index
    try:
        with _plainly_named(prefix, [index, *data]) as name:
            reader = tf.compat.v1.train.NewCheckpointReader(name)
            variables = {variable: our_name(variable) for variable in reader.get_variable_to_shape_map()}
            blamed = data[0]
            # Accumulators are read even when they are not wanted: a file cut off among them is cut off.
            arrays = {variable: reader.get_tensor(variable) for variable in variables}
    except (tf.errors.OpError, RuntimeError, ValueError, IndexError) as error:
        raise DamagedCheckpoint(blamed, "cut off or damaged") from error
    _check_names(prefix, variables)
    ours = {name: arrays[variable] for variable, name in variables.items() if name}
    return {
        name: in_our_shape(name, array)
        for name, array in ours.items()
        if optimizer or not name.startswith(ACCUMULATOR)
    }


@contextmanager
def _plainly_named(prefix: Path, files: list[Path]) -> Iterator[str]:
    """Yields a prefix that TensorFlow can open. It reads `run[1]` as a pattern, so that needs a copy."""
    if not _NOT_PLAIN.search(prefix.as_posix()):
        yield str(prefix)
        return
    with tempfile.TemporaryDirectory(prefix="pgbidir-") as scratch:
        for file in files:
            shutil.copyfile(file, Path(scratch, "model" + file.name.removeprefix(prefix.name)))
        yield str(Path(scratch, "model"))


def _check_names(prefix: Path, variables: dict[str, str | None]) -> None:
    optional = ("forward/pointer/", "forward/attention/w_c")
    found = set(variables.values())
    missing = [NAMES[name] for name in NAMES if name not in found and not name.startswith(optional)]
    # Forks that train with Adam leave slots that no weight depends on.
    slot = re.compile(r"(/Adam(_1)?|beta[12]_power)$")
    unknown = sorted(variable for variable, name in variables.items() if not (name or slot.search(variable)))
    if missing or unknown:
        problem = f"lacks {missing[0]}" if missing else f"has the unknown variable {unknown[0]}"
        raise UserError(f"{prefix}: {problem}: give a checkpoint of See et al.'s pointer-generator")


def _vocab(prefix: Path, vocab_path: str, size: int) -> Vocab:
    """Returns the recorded vocabulary, which a given one is later checked against; else the given one."""
    recorded = _recorded_vocab(prefix)
    if recorded and len(recorded) == size:
        return recorded
    if not vocab_path:
        problem = f"its {METADATA} has {len(recorded):,} words" if recorded else f"no usable {METADATA}"
        raise UserError(
            f"{prefix}: has {size:,} embeddings, but {problem}: give its vocabulary as --vocab_path"
        )
    given = Vocab.read(Path(vocab_path).expanduser(), size)
    if len(given) < size:
        raise UserError(
            f"{vocab_path}: has {len(given):,} words, but {prefix} has {size:,}: "
            "give the vocabulary that it was trained with"
        )
    return given


def _recorded_vocab(prefix: Path) -> Vocab | None:
    """Reads the vocabulary beside the checkpoint. A bad one counts as none, so --vocab_path can stand in."""
    for path in filter(Path.is_file, _vocab_files(prefix)):
        with suppress(UserError):
            return Vocab.read(path)
    return None


def write(checkpoint: Checkpoint, folder: Path) -> Path:
    """Writes an experiment folder for the 2017 code, with its `vocab`, and returns the prefix."""
    _check_expressible(checkpoint)
    tensors: dict[str, np.ndarray] = {STEP: np.array(checkpoint.progress.step, np.int32)}
    for name, weight in checkpoint.weights.items():
        # The 2017 code cannot restore without accumulators, so a model that has none gets fresh ones.
        fresh = np.full(weight.shape, TrainConfig.adagrad_init_acc, np.float32)
        tensors[NAMES[name]] = in_their_shape(name, weight.astype(np.float32))
        accumulator = checkpoint.optimizer.get(ACCUMULATOR + name, fresh)
        tensors[f"{NAMES[name]}/Adagrad"] = in_their_shape(name, accumulator)

    tf, prefix = import_tensorflow(), _new_prefix(checkpoint, folder)
    make_folder(prefix.parent)
    words = checkpoint.vocab.words[len(SPECIAL_WORDS) :]
    with tensorflow_writing_to(folder), staging(folder) as stage:
        tf.raw_ops.SaveV2(
            prefix=str(stage / prefix.name),
            tensor_names=list(tensors),
            shape_and_slices=[""] * len(tensors),
            tensors=list(tensors.values()),
        )
        # The counts are not kept, and the 2017 code does not read them; these keep the order.
        write_text(stage / "vocab", as_vocab_file(zip(words, range(len(words), 0, -1), strict=True)))
        write_text(stage / METADATA, checkpoint.vocab.as_metadata())
        write_text(stage / "checkpoint", f'model_checkpoint_path: "{prefix.name}"\n')
        for path in files_to_write(checkpoint, folder):
            move(stage / path.name, path)
    return prefix


def files_to_write(checkpoint: Checkpoint, folder: Path) -> list[Path]:
    """Lists what `write` makes. The file that names the checkpoint as the newest comes last."""
    prefix = _new_prefix(checkpoint, folder)
    own = [Path(f"{prefix}.data-00000-of-00001"), Path(f"{prefix}.index")]
    return [*own, folder / "vocab", prefix.parent / METADATA, prefix.parent / "checkpoint"]


def _new_prefix(checkpoint: Checkpoint, folder: Path) -> Path:
    return folder / "train" / f"model.ckpt-{checkpoint.progress.step}"


def _check_expressible(checkpoint: Checkpoint) -> None:
    config = checkpoint.config
    obstacles = {
        f"--model={config.model}": config.model != "pointer_generator",
        f"--encoder_layers={config.encoder_layers}": config.encoder_layers > 1,
        "a backward decoder (--bidirectional)": config.bidirectional,
        f"--wiring={config.wiring}": config.wiring != "both",
        "a tied projection (--tie_embedding)": config.tie_embedding,
        f"--cell={config.cell}": config.cell != "lstm",
        f"--attention={config.attention}": config.attention != "global",
        f"--pointer={config.pointer}": config.pointer_kind not in ("soft", "none"),
        f"--features={config.features}": bool(config.features),
        f"--max_enc_sentences={config.max_enc_sentences}": config.max_enc_sentences > 0,
    }
    if found := [name for name, present in obstacles.items() if present]:
        raise UserError(
            f"{checkpoint.path}: the 2017 code cannot express {' or '.join(found)}: "
            "only See et al.'s own models convert to TF1"
        )
