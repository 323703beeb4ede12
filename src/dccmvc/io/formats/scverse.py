"""AnnData and MuData on disk, as HDF5 or Zarr."""

from collections.abc import Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from scipy import sparse

from dccmvc.errors import InputError, option
from dccmvc.io.contents import Annotation, Contents, Origin, Part, stem
from dccmvc.io.dataset import LeftOut
from dccmvc.io.formats import elements as e
from dccmvc.io.formats.layers import RAW, Layered, Request, request_for
from dccmvc.io.options import EVERY, Options
from dccmvc.views.single_cell import (
    Member,
    Modality,
    cell_ids,
    main_matrix,
    members,
    obsm_entries,
    placed,
)


def outline(path: Path, group: Any, prefix: str = "") -> Any:
    """The cells and modalities of an AnnData or MuData, under the names they have in memory."""
    obs = e.read_frame(path, group, "obs")
    data = SimpleNamespace(group=group, prefix=prefix, obs=obs, obs_names=obs.index)
    if "mod" in group:
        order = [name for name in group["mod"].attrs.get("mod-order", []) if name in group["mod"]]
        data.mod = {
            str(name): outline(path, group["mod"][name], f"{prefix}mod/{name}/")
            for name in dict.fromkeys([*order, *group["mod"]])
        }
        data.axis = int(group.attrs.get("axis", 0))
        data.obsmap = {key: group["obsmap"][key][...] for key in e.keys_of(group, "obsmap")}
    return data


def read_single_cell(path: Path, root: Any, options: Options) -> Contents:
    contents, whole = Contents(), outline(path, root)
    found = list(members(whole))
    assays = [member for member in found if not hasattr(member.data, "mod")]
    for member in reversed(found):  # a MuData's own columns come first
        contents.annotations += _annotations(path, member)
    for member in found:
        if member in assays:
            peers = [member] if member.source else assays
            contents.extend(_read_assay(path, member, peers, options))
        _load_obsm(path, member.data, contents, options)
        for entry in obsm_entries(member.data, member.name):
            own = placed(entry, member)
            contents.items.append(Part(own.view, _origin(path, own)))
    for item in contents.items:
        if (name := str(item.origin.part)) in options.transpose:
            raise InputError(
                f"{option('transpose', name)}: {item.origin} has cells in rows by its format."
            )
    return contents


def _annotations(path: Path, member: Member) -> Iterator[Annotation]:
    modality = member.data.prefix.removeprefix("mod/").rstrip("/")
    ids = cell_ids(member.data) if member.ids is None else member.ids
    for name, column in member.data.obs.items():
        values = column.to_numpy() if column.dtype.kind in "fiu" else column.to_numpy(object)
        for alias in [name, f"{modality}:{name}"] if modality else [name]:
            yield Annotation(path, str(alias), values, ids)


def _origin(path: Path, found: Modality) -> Origin:
    return Origin(path, found.view.name, True, found.held_back, found.source)


def _matrices(group: Any) -> dict[str, tuple[str, str]]:
    """The matrices that an AnnData has, each with the keys of its values and of its features."""
    keys = {"X": ("X", "var")}
    keys |= {f"layers/{name}": (f"layers/{name}", "var") for name in e.keys_of(group, "layers")}
    keys[RAW] = ("raw/X", "raw/var") if e.keys_of(group, "raw") else ("raw.X", "raw.var")
    shapes = {name: e.shape_of(group[key]) for name, (key, _) in keys.items() if key in group}
    return {name: keys[name] for name, shape in shapes.items() if len(shape) > 1 and all(shape)}


def _read_assay(path: Path, member: Member, peers: list[Member], options: Options) -> Contents:
    """An AnnData's views, each from the matrix that is asked of it. No other matrix is loaded.

    Args:
        peers: The modalities of which one must have what is asked of all views.
    """
    data, contents = member.data, Contents()
    matrices = _matrices(data.group)
    frames = {key: e.read_frame(path, data.group, key) for key in {v for _, v in matrices.values()}}

    def names(view: str) -> list[str]:
        own = [view, member.source or member.name, member.name]
        is_whole = not data.prefix and not any(stem(path) in views for views in offered.values())
        return [*(f"{stem(path)}_{name}" for name in own), *own, *[stem(path)] * is_whole, EVERY]

    def choice(view: str) -> str:
        asked = request_for(names(view), options)
        if asked is None or asked.matrix in matrices:
            return "X" if asked is None else asked.matrix
        if asked.view == EVERY and any(asked.matrix in _matrices(p.data.group) for p in peers):
            return "X"
        raise _lacks(path, asked, peers if asked.view == EVERY else [member])

    def split(matrix: str, load: bool) -> list[Modality]:
        key, var = matrices[matrix][0], frames[matrices[matrix][1]]
        shape = e.shape_of(data.group[key])
        if shape[:2] != (len(data.obs), len(var)):
            raise InputError(
                f"{path}:{data.prefix}{key} has shape {shape}, but {len(data.obs)} cells and "
                f"{len(var)} features are listed with it. Save the file again."
            )
        values: Any = sparse.csr_array(shape[:2])  # enough to tell the views' names
        if load:
            values = e.read_matrix(path, data.prefix + key, data.group[key], options)
        own = SimpleNamespace(X=values, obs_names=data.obs_names, var=var, var_names=var.index)
        return list(main_matrix(own, member.name))

    is_asked = bool(options.layer or options.raw)
    offered = {
        matrix: [found.view.name for found in split(matrix, load=False)]
        for matrix in matrices
        if is_asked
    }
    if not matrices:
        choice(member.name)
    for view in offered.get("X", ()):
        asked = request_for([f"{stem(path)}_{view}", view], options)
        if asked and view != member.name and view not in offered[choice(view)]:
            raise InputError(f"{asked}: {path}:{data.prefix}raw has no such type of feature.")
    for matrix in matrices:
        if not (matrix in map(choice, offered[matrix]) if is_asked else matrix == "X"):
            request = Request(member.source or member.name, matrix)
            reason = (
                "another matrix is used" if matrix == "X" else f"{request} uses it in place of X"
            )
            contents.left_out.append(LeftOut(str(path), data.prefix + matrix, reason))
            continue
        for found in split(matrix, load=True):
            if choice(view := found.view.name) == matrix:
                found = placed(found, member)
                origin, asked = _origin(path, found), request_for(names(view), options)
                if asked is not None:
                    lacks = f", as it has no {asked.matrix}" * (asked.matrix != matrix)
                    origin.notes.append(f"values from {matrix}{lacks}")
                contents.items.append(Layered(found.view, origin, names(view)))
    if "X" not in matrices and not contents.items:
        name = member.source or member.name
        contents.left_out.insert(0, LeftOut(str(path), name, "it has no values in X"))
    return contents


def _lacks(path: Path, asked: Request, among: list[Member]) -> InputError:
    there = [
        Request(member.source or member.name, matrix)
        for member in among
        for matrix in _matrices(member.data.group)
        if matrix != "X"
    ]
    place = f"{path}:{among[0].data.prefix}".rstrip(":/") if len(among) == 1 else path
    choices = f"It has these: {', '.join(map(str, there))}" if there else "It has no layer or raw"
    return InputError(f"{asked}: {place} has no {asked.matrix}. {choices}.")


def _load_obsm(path: Path, data: Any, contents: Contents, options: Options) -> None:
    group, data.obsm = data.group, {}
    if "obsm" in group and e.is_records(group["obsm"]):
        data.obsm = {key: group["obsm"][key] for key in group["obsm"].dtype.names}
    for key in e.keys_of(group, "obsm"):
        node, name = group["obsm"][key], f"{data.prefix}obsm/{key}"
        if e.shape_of(node) or node.attrs.get("encoding-type") == "dataframe":
            data.obsm[key] = e.read_matrix(path, name, node, options)
        else:
            contents.left_out.append(LeftOut(str(path), name, "not a matrix"))
    names = [key for key in e.keys_of(group, "uns") if key.endswith("_names")]
    data.uns = {key: e.read_element(path, group["uns"][key]) for key in names}
