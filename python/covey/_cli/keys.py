"""Picks one of a file's named arrays."""

from collections.abc import Sequence


def chosen_key(key: str | None, keys: Sequence[str]) -> str:
    if not keys:
        raise ValueError("the file holds no numeric array")
    distinct = list(dict.fromkeys(keys))
    if key is None and len(distinct) == 1:
        key = distinct[0]
    if key is None or key not in keys:
        problem = "the file holds several arrays" if key is None else f"the file has no {key!r}"
        raise ValueError(f"{problem}; choose with --key among {', '.join(map(repr, distinct))}")
    if keys.count(key) > 1:
        raise ValueError(
            f"the file holds {keys.count(key)} arrays named {key!r}; save them stacked, as one"
        )
    return key
