"""Opens an HDF5 file, and finds its groups and datasets without opening any other file."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import h5py

from covey._cli.damage import naming_the_cause_in_hdf5

type Node = Any
"""A group, a dataset or a named type."""

_MOST_SOFT_LINKS = 16  # As in HDF5 itself.


@contextlib.contextmanager
def opened(path: Path) -> Iterator[Node]:
    with naming_the_cause_in_hdf5(), h5py.File(path, "r") as file:
        yield file


def node_at(group: Node, key: str, links_followed: int = 0) -> Node | None:
    """As `group.get(key)`, which would follow an external link at any step of the path."""
    node = group.file if key.startswith("/") else group
    for step in key.split("/"):
        if step in ("", "."):
            continue
        name = os.fsencode(step)
        if not isinstance(node, h5py.Group) or not node.id.links.exists(name):
            return None
        link_type = node.id.links.get_info(name).type
        if link_type == h5py.h5l.TYPE_EXTERNAL:
            file, target = map(os.fsdecode, node.id.links.get_val(name))
            raise ValueError(
                f"{step!r} is a link to {target!r} in another file, {file!r}; give that file itself"
            )
        is_soft = link_type == h5py.h5l.TYPE_SOFT
        node = _soft_link_target(node, step, links_followed) if is_soft else node[name]
    return node


def _soft_link_target(group: Node, link: str, links_followed: int) -> Node:
    if links_followed == _MOST_SOFT_LINKS:
        raise ValueError(f"{link!r} is in a loop of links, or too long a chain")
    target = os.fsdecode(group.id.links.get_val(os.fsencode(link)))
    node = node_at(group, target, links_followed + 1)
    if node is None:
        raise ValueError(f"{link!r} is a dangling link: the file has no {target!r}")
    return node
