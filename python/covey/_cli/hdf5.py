"""Picks a dataset from a plain HDF5 file, and reads it with the axes that h5py shows."""

import os
from pathlib import Path

import h5py

from covey._arguments import Array
from covey._cli.hdf5_datasets import non_numeric_contents, numbers_in, shape_of
from covey._cli.hdf5_nodes import Node, node_at, opened
from covey._cli.keys import ShapeCheck, choice_among, chosen_key


def read_dataset(path: Path, key: str | None, check_shape: ShapeCheck) -> Array:
    with opened(path) as file:
        if key is None:
            key = chosen_key(None, _choices(file))
        node = node_at(file, key)
        if node is None:
            raise ValueError(f"the file has no {key!r}{_advice(file)}")
        if isinstance(node, h5py.Group):
            raise TypeError(f"{key!r} is a group, but must be a dataset{_advice(node)}")
        if not isinstance(node, h5py.Dataset):
            raise TypeError(f"{key!r} is a named type, but must be a dataset")
        if contents := non_numeric_contents(node):
            raise TypeError(f"{key!r} holds {contents}, but must hold real or complex numbers")
        check_shape(shape_of(node))
        return numbers_in(node, key)


def _advice(group: Node) -> str:
    keys = _choices(group)
    return f"; {choice_among(keys)}" if keys else ""


def _choices(group: Node) -> list[str]:
    """The keys of all that may be the data in `group`, at any depth.

    If there is none, the keys of the other datasets and links, so that a refusal can name them.
    """
    names: list[bytes] = []
    group.id.links.visit(names.append)
    likely: dict[object, str] = {}
    others = []
    for name in names:
        key = f"{os.fsdecode(group.name)}/{os.fsdecode(name)}".lstrip("/")
        link_type = group.id.links.get_info(name).type
        if link_type == h5py.h5l.TYPE_EXTERNAL:
            likely[key] = key
        elif link_type != h5py.h5l.TYPE_HARD:
            others.append(key)
        elif isinstance(node := group[name], h5py.Dataset):
            if non_numeric_contents(node):
                others.append(key)
            else:
                # One dataset may have several names.
                likely.setdefault(h5py.h5o.get_info(node.id).addr, key)
    return list(likely.values()) or others
