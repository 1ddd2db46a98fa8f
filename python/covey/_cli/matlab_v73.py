"""Reads the .mat files of MATLAB's version 7.3, which are HDF5 after a header of 512 bytes.

Each variable is a node at the root, whose attribute MATLAB_class names its class. An array is a
dataset with its axes reversed. A struct or a sparse matrix is a group. A cell array, or a field of
a struct array, is a dataset of references into the group #refs#. Objects live in #subsystem#.
"""

from pathlib import Path

import h5py

from covey._arguments import Array, working_dtype
from covey._cli.hdf5_datasets import numbers_in, refuse_outside_storage
from covey._cli.hdf5_nodes import Node, node_at, opened
from covey._cli.keys import ShapeCheck
from covey._cli.matlab import (
    NUMERIC_CLASSES,
    Variable,
    chosen_variable,
    dtype_of_class,
    is_matrix,
    unreadable,
)

# By the attribute MATLAB_object_decode. Strings, tables and all classdef objects are opaque.
_OBJECT_KINDS = {1: "function", 2: "object", 3: "opaque"}


def read_variable(path: Path, key: str | None, check_shape: ShapeCheck) -> Array:
    with opened(path) as file:
        nodes = {name: _member(file, name) for name in file if not name.startswith("#")}
        variables = [Variable(name, _shape(node), _kind(node)) for name, node in nodes.items()]
        name, shape, kind = chosen_variable(
            key, variables, lambda container: _holds_a_matrix(nodes[container])
        )
        check_shape(shape)
        if _is_sparse(nodes[name]):
            raise unreadable(name, f"sparse {kind}")
        array = numbers_in(nodes[name], name).T.reshape(shape, order="F")
    dtype = dtype_of_class(kind, array)
    return array if working_dtype(name, array.dtype) == dtype else array.astype(dtype)


def _member(group: Node, name: str) -> Node:
    if (node := node_at(group, name)) is None:
        raise KeyError(name)
    return node


def _kind(node: Node) -> str:
    """As SciPy names the class in a version 7 file, where a sparse logical array is logical."""
    if "MATLAB_object_decode" in node.attrs:
        return _OBJECT_KINDS.get(_integer(node, "MATLAB_object_decode"), "opaque")
    stated = node.attrs.get("MATLAB_class", "unknown")
    kind = stated.decode("latin-1") if isinstance(stated, bytes) else str(stated)
    if _is_sparse(node):
        return kind if kind == "logical" else "sparse"
    return kind if isinstance(node, h5py.Dataset) else "struct"


def _shape(node: Node) -> tuple[int, ...]:
    if _is_sparse(node):
        # The columns are compressed: jc holds where each starts, and where the last ends.
        return _integer(node, "MATLAB_sparse"), len(_member(node, "jc")) - 1
    if _kind(node) not in NUMERIC_CLASSES:
        return ()
    if _integer(node, "MATLAB_empty"):
        # The dataset of an empty array holds the array's shape, which is not reversed.
        return tuple(map(int, numbers_in(node, node.name).flat))
    return (*reversed(node.shape), *[1] * (2 - node.ndim))


def _is_sparse(node: Node) -> bool:
    return "MATLAB_sparse" in node.attrs


def _integer(node: Node, attribute: str) -> int:
    return int(node.attrs[attribute].item()) if attribute in node.attrs else 0


def _holds_a_matrix(container: Node) -> bool:
    """Reads shapes and references, and no array."""
    waiting, seen = [container], set()
    while waiting:
        node = waiting.pop()
        # HDF5 lets references form a loop.
        if node in seen or _kind(node) == "opaque":
            continue
        seen.add(node)
        if _is_sparse(node) or is_matrix(_shape(node)):
            return True
        if isinstance(node, h5py.Group):
            waiting += (_member(node, field) for field in node)
        elif h5py.check_ref_dtype(node.dtype):
            refuse_outside_storage(node, node.name)
            waiting += (node.file[reference] for reference in node[...].flat if reference)
    return False
