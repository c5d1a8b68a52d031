"""Our format: a zip file of JSON and .npy arrays. Its CRCs catch damage, and nothing in it is code.

docs/checkpoints.md specifies it.
"""

import io
import json
import struct
import zipfile
import zlib
from dataclasses import asdict
from pathlib import Path

import numpy as np

from pgbidir import __version__
from pgbidir.checkpoint.contents import Checkpoint, Progress, Validation
from pgbidir.checkpoint.damage import DamagedCheckpoint, refuse_lfs_pointer
from pgbidir.config import Config
from pgbidir.data.vocab import Vocab
from pgbidir.errors import UserError
from pgbidir.files import replacing
from pgbidir.special import SPECIAL_WORDS

FORMAT_VERSION = 1
SUFFIX = ".pgb"

# What zipfile, json, NumPy and our own classes raise when they are fed a changed file.
_DAMAGE = (zipfile.BadZipFile, zlib.error, struct.error, EOFError, OSError, RuntimeError)
_NONSENSE = (KeyError, TypeError, ValueError, OverflowError)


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
        for group, arrays in groups.items():
            for name, array in arrays.items():
                with archive.open(zipfile.ZipInfo(f"{group}/{name}.npy"), "w", force_zip64=True) as member:
                    np.save(member, array, allow_pickle=False)


def read(path: Path, weights: bool = True, optimizer: bool = True) -> Checkpoint:
    """A group of arrays that is not wanted is left empty."""
    refuse_lfs_pointer(path)
    try:
        with zipfile.ZipFile(path) as archive:
            manifest = json.loads(_member(archive, "manifest.json"))
            if (version := manifest["format_version"]) <= FORMAT_VERSION:

                def arrays(group: str, wanted: bool) -> dict[str, np.ndarray]:
                    return {name: _array(archive, f"{group}/{name}") for name in manifest[group] if wanted}

                return Checkpoint(
                    Config(**manifest["config"]),
                    Vocab(json.loads(_member(archive, "vocab.json"))[len(SPECIAL_WORDS) :]),
                    arrays("weights", weights),
                    arrays("optimizer", optimizer),
                    Progress(**manifest["progress"]),
                    manifest["validation"] and Validation(**manifest["validation"]),
                    path,
                )
    except _DAMAGE + _NONSENSE as error:
        raise DamagedCheckpoint(path, f"cut off, damaged or not a checkpoint ({error})") from error
    raise UserError(f"{path}: has format version {version}, newer than {FORMAT_VERSION}: upgrade pgbidir")


def _member(archive: zipfile.ZipFile, name: str) -> bytes:
    # With no compression, reading cannot take more memory than the file has bytes.
    if archive.getinfo(name).compress_type != zipfile.ZIP_STORED:
        raise ValueError(f"{name} is compressed")
    return archive.read(name)


def _array(archive: zipfile.ZipFile, name: str) -> np.ndarray:
    # Read whole first, so that the CRC is checked before NumPy believes the header.
    return np.load(io.BytesIO(_member(archive, f"{name}.npy")), allow_pickle=False)
