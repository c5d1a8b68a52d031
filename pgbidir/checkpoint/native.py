"""Our format: a zip file of JSON and .npy arrays. Its CRCs catch damage, and nothing in it is code.

docs/checkpoints.md specifies it.
"""

import io
import json
import os
import struct
import tokenize
import zipfile
import zlib
from dataclasses import asdict
from pathlib import Path
from typing import Any, TypeVar, get_type_hints

import numpy as np

from pgbidir import __version__
from pgbidir.checkpoint.contents import (
    Checkpoint,
    DamagedCheckpoint,
    Progress,
    Validation,
    refuse_lfs_pointer,
)
from pgbidir.config import Config
from pgbidir.config.resolver import SETTINGS
from pgbidir.data.vocab import Vocab
from pgbidir.errors import UserError
from pgbidir.files import replacing
from pgbidir.registry import Registry
from pgbidir.special import MAX_TAGS, SPECIAL_WORDS

FORMAT_VERSION = 1
SUFFIX = ".pgb"

# What zipfile, json, NumPy and our own classes raise when they are fed a changed file.
_DAMAGE = (zipfile.BadZipFile, zlib.error, struct.error, EOFError, OSError, RuntimeError)
_NONSENSE = (KeyError, TypeError, ValueError, OverflowError, AttributeError, SyntaxError, tokenize.TokenError)
UNREADABLE = _DAMAGE + _NONSENSE
_FLOATS = ("<f4", "<f2")

Record = TypeVar("Record", Progress, Validation)


def write(checkpoint: Checkpoint, path: Path) -> None:
    groups = {"weights": checkpoint.weights, "optimizer": checkpoint.optimizer}
    manifest = {
        "format_version": FORMAT_VERSION,
        "written_by": __version__,
        "config": checkpoint.config.stored(),
        "progress": asdict(checkpoint.progress),
        "validation": checkpoint.validation and asdict(checkpoint.validation),
    } | {group: list(arrays) for group, arrays in groups.items()}
    with replacing(path, durable=True) as file, zipfile.ZipFile(file, "w") as archive:
        # A bare ZipInfo has a fixed date, so that equal checkpoints are equal files.
        archive.writestr(zipfile.ZipInfo("manifest.json"), json.dumps(manifest, indent=1))
        archive.writestr(zipfile.ZipInfo("vocab.json"), json.dumps(checkpoint.vocab.words))
        if checkpoint.vocab.tags:
            archive.writestr(zipfile.ZipInfo("tags.json"), json.dumps(checkpoint.vocab.tags))
        for group, arrays in groups.items():
            for name, array in arrays.items():
                with archive.open(zipfile.ZipInfo(f"{group}/{name}.npy"), "w", force_zip64=True) as member:
                    stored = np.asarray(array, "<f2" if array.dtype == np.float16 else "<f4")
                    np.save(member, stored, allow_pickle=False)


def read(path: Path, weights: bool = True, optimizer: bool = True) -> Checkpoint:
    """Reads a .pgb file. A group of arrays that is not wanted is left empty."""
    refuse_lfs_pointer(path)
    try:
        with path.open("rb") as file, zipfile.ZipFile(file) as archive:
            _check_sizes(archive, os.fstat(file.fileno()).st_size)
            manifest = json.loads(archive.read("manifest.json"))
            if (version := manifest["format_version"]) > FORMAT_VERSION:
                raise UserError(
                    f"{path}: has format version {version}, newer than {FORMAT_VERSION}: upgrade pgbidir"
                )
            config = stored_config(manifest["config"], path)
            return Checkpoint(
                config,
                _vocab(archive, config.tag_kinds),
                _arrays(archive, "weights", manifest) if weights else {},
                _arrays(archive, "optimizer", manifest) if optimizer else {},
                _record(Progress, manifest["progress"]),
                _record(Validation, manifest["validation"]) if manifest["validation"] else None,
                path,
            )
    except UserError:
        raise
    except UNREADABLE as error:
        raise DamagedCheckpoint(path, f"cut off, damaged or not a checkpoint ({error})") from error


def _check_sizes(archive: zipfile.ZipFile, size: int) -> None:
    """Refuses an archive that would take more memory to read than it has bytes."""
    members = archive.infolist()
    if any(member.compress_type != zipfile.ZIP_STORED for member in members):
        raise ValueError("it is compressed")
    if sum(max(member.compress_size, member.file_size) for member in members) > size:
        raise ValueError("it claims more bytes than it has")


def stored_config(settings: dict[str, Any], path: Path) -> Config:
    """Reads the settings. One that is newer than the file takes its default, which is the old behaviour.

    They have passed their CRC. So what we do not know is a later release's doing, and not damage, for
    which a trainer would fall back to an older checkpoint.
    """
    if unknown := sorted(settings.keys() - Config().stored().keys()):
        raise UserError(f"{path}: has the setting {unknown[0]!r}, which is not known here: upgrade pgbidir")
    for name, value in settings.items():
        if isinstance(known := SETTINGS[name].metadata["choices"], Registry) and value not in known:
            raise UserError(
                f"{path}: uses --{name}={value}, which is not registered: import the code that calls "
                f"pgbidir.register_{name}({value!r}) first, or name its file with --plugins"
            )
    try:
        return Config(**settings)
    except UserError as error:
        raise UserError(f"{path}: has a setting that is refused here ({error}): upgrade pgbidir") from None


def _vocab(archive: zipfile.ZipFile, tag_kinds: list[str]) -> Vocab:
    words, specials = json.loads(archive.read("vocab.json")), len(SPECIAL_WORDS)
    if words[:specials] != list(SPECIAL_WORDS) or not all(isinstance(word, str) for word in words):
        raise ValueError("vocab.json is not a vocabulary")
    tags = {kind: json.loads(archive.read("tags.json"))[kind] for kind in tag_kinds}
    if any(len(listed) > MAX_TAGS for listed in tags.values()):
        raise ValueError("tags.json has too many tags")
    return Vocab(words[specials:], tags)


def _record(kind: type[Record], values: dict[str, Any]) -> Record:
    """Builds a `Progress` or `Validation`, and passes over keys that a later release has added."""
    types = get_type_hints(kind)
    known = {name: value for name, value in values.items() if name in types}
    for name, value in known.items():
        # JSON may write a whole float as an integer.
        if not (isinstance(value, types[name]) or (type(value) is int and isinstance(0.0, types[name]))):
            raise ValueError(f"{name} is {value!r}")
    return kind(**known)


def _arrays(archive: zipfile.ZipFile, group: str, manifest: dict[str, Any]) -> dict[str, np.ndarray]:
    # Each is read whole first, so that the CRC is checked before its header is believed.
    return {name: _array(archive.read(f"{group}/{name}.npy")) for name in manifest[group]}


def _array(data: bytes) -> np.ndarray:
    """Reads a .npy array without np.load, which allocates whatever the header claims."""
    stream = io.BytesIO(data)
    if np.lib.format.read_magic(stream) != (1, 0):
        raise ValueError("an array is not in .npy format 1.0")
    shape, fortran_order, dtype = np.lib.format.read_array_header_1_0(stream)
    if dtype.str not in _FLOATS:
        raise ValueError(f"an array is of type {dtype}")
    values = np.frombuffer(data, dtype, offset=stream.tell())
    return values.reshape(shape, order="F" if fortran_order else "C").astype(np.float32, order="C")
