"""The container: a tree of plain values and arrays in one safetensors file. It holds no code.

The tensor ``tree`` is UTF-8 JSON, in which ``{"$array": name}`` stands for another tensor. The
header's metadata gives ``format``, ``version`` and the ``sha256`` of all tensors.
"""

import hashlib
import json
import os
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from dccmvc.errors import InputError, ModelFileError
from dccmvc.io.write.atomic import replacing


def write_state(
    path: str | os.PathLike[str], state: dict[str, Any], kind: str, version: int
) -> None:
    """Write dicts, lists, scalars and numeric arrays, whole or not at all."""
    tensors: dict[str, np.ndarray] = {}

    def plain(value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        if not isinstance(value, np.ndarray) or value.dtype.kind not in "biuf":
            raise TypeError(f"A {kind} file cannot hold {type(value).__name__} values.")
        name = str(len(tensors))
        tensors[name] = np.asarray(value, value.dtype.newbyteorder("<"), order="C")
        return {"$array": name}

    tree = json.dumps(state, default=plain)
    tensors["tree"] = np.frombuffer(tree.encode(), np.uint8)
    header = {"format": f"dccmvc {kind}", "version": str(version), "sha256": _checksum(tensors)}
    if not Path(path).parent.is_dir():
        raise InputError(f"Cannot write {path}: the folder {Path(path).parent} does not exist.")
    with replacing(path) as temporary:
        try:
            save_file(tensors, temporary, header)
        except SafetensorError as error:
            raise OSError(f"Cannot write {path}: {error}") from error


def read_state(path: str | os.PathLike[str], kind: str, newest: int) -> tuple[dict[str, Any], int]:
    """What ``write_state`` wrote, and its format version.

    Raises:
        ModelFileError: The file is absent, truncated, altered, of another kind or too new.
    """
    if not Path(path).is_file():
        raise ModelFileError(f"{path}: there is no such {kind} file.")
    try:
        with safe_open(os.fspath(path), "numpy") as file:
            header = file.metadata() or {}
            version = _version(path, header, kind, newest)
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except (SafetensorError, TypeError) as error:
        raise ModelFileError(
            f"{path} is truncated or damaged, or is not a dccmvc {kind} file ({error})."
        ) from error
    if _checksum(tensors) != header.get("sha256"):
        raise ModelFileError(f"{path} is damaged or was altered: its checksum does not match.")

    def restore(node: dict[str, Any]) -> Any:
        return tensors[node["$array"]] if node.keys() == {"$array"} else node

    return json.loads(tensors["tree"].tobytes(), object_hook=restore), version


def _version(path: str | os.PathLike[str], header: dict[str, str], kind: str, newest: int) -> int:
    version = header.get("version", "")
    if header.get("format") != f"dccmvc {kind}" or not version.isdecimal() or int(version) < 1:
        raise ModelFileError(f"{path} is not a dccmvc {kind} file, or its header was altered.")
    if int(version) > newest:
        raise ModelFileError(
            f"{path} has format version {version}, which is newer than this release reads "
            f"({newest}). Upgrade dccmvc."
        )
    return int(version)


def _checksum(tensors: dict[str, np.ndarray]) -> str:
    digest = hashlib.sha256()
    for name, array in sorted(tensors.items()):
        digest.update(f"{name} {array.dtype.str} {array.shape}".encode())
        digest.update(array.reshape(-1).view(np.uint8).data)
    return digest.hexdigest()
