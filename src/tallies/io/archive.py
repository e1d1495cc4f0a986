"""The container of a saved fit: an uncompressed zip of one JSON manifest and plain arrays."""

import json
import os
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tallies.arrays import frozen
from tallies.errors import InputError
from tallies.io.atomic import atomic_write

FORMAT, VERSION = "tallies fit", 2
MANIFEST = "manifest.json"
ZIP_SIGNATURE = b"PK\x03\x04"

type FilePath = str | os.PathLike[str]
type Arrays = dict[str, NDArray[Any]]


def write_archive(path: FilePath, manifest: Mapping[str, Any], arrays: Arrays) -> None:
    text = json.dumps({"format": FORMAT, "version": VERSION, **manifest}, indent=1)
    with atomic_write(_checked(path)) as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo(MANIFEST), text)
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)


def read_archive(path: FilePath) -> tuple[dict[str, Any], Arrays]:
    """The manifest and the arrays. The zip's checksums vouch for both."""
    name = os.fspath(_checked(path))
    try:
        file = Path(name).open("rb")  # noqa: SIM115 - only this error is not the contents' fault
    except OSError as error:
        raise InputError(f"Cannot read {name!r}: {error.strerror}.") from None
    with file:
        if file.read(len(ZIP_SIGNATURE)) != ZIP_SIGNATURE:
            raise _foreign(name)
        try:
            with zipfile.ZipFile(file) as archive:
                return _contents(name, archive, os.fstat(file.fileno()).st_size)
        except InputError:
            raise
        except Exception as error:  # zipfile and NumPy raise a dozen kinds for broken bytes
            raise damaged(name, error) from None


def damaged(path: FilePath, cause: object) -> InputError:
    return InputError(
        f"{os.fspath(path)!r} is damaged: {str(cause).rstrip('.')}. Copy it again from its source, "
        "or fit and save the model again."
    )


def _contents(name: str, archive: zipfile.ZipFile, size: int) -> tuple[dict[str, Any], Arrays]:
    if MANIFEST not in archive.namelist():
        raise _foreign(name)
    if sum(member.file_size for member in archive.infolist()) > size:
        raise damaged(name, "its contents are larger than the file")
    manifest = json.loads(archive.read(MANIFEST))
    if not isinstance(manifest, dict) or manifest.get("format") != FORMAT:
        raise _foreign(name)
    if manifest["version"] > VERSION:
        raise InputError(
            f"{name!r} has format version {manifest['version']}, from a newer tallies; this one "
            f"reads up to version {VERSION}. Upgrade tallies."
        )
    arrays = {}
    for entry in archive.namelist():
        if entry.endswith(".npy"):
            with archive.open(entry) as member:
                array = np.lib.format.read_array(member, allow_pickle=False)
                if member.read(1):  # the checksum is verified only at the end
                    raise damaged(name, f"{entry} is longer than its array")
            arrays[entry.removesuffix(".npy")] = frozen(array)
    return manifest, arrays


def _checked(path: FilePath) -> FilePath:
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"The path is a {type(path).__name__}; give the name of a file.")
    return path


def _foreign(name: str) -> InputError:
    return InputError(
        f"{name!r} is not a saved fit. Give a file from fit.save(path) or tallies fit --save."
    )
