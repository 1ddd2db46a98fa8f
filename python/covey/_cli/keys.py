"""Picks one of a file's named arrays."""

from collections.abc import Callable, Sequence

type ShapeCheck = Callable[[tuple[int, ...]], object]
"""Raises an error for an array that is not worth loading."""

_MOST_LISTED = 50


def chosen_key(key: str | None, keys: Sequence[str]) -> str:
    if not keys:
        raise ValueError("the file holds no numeric array")
    distinct = list(dict.fromkeys(keys))
    if key is None and len(distinct) == 1:
        key = distinct[0]
    if key is None or key not in keys:
        problem = "the file holds several arrays" if key is None else f"the file has no {key!r}"
        raise ValueError(f"{problem}; {choice_among(distinct)}")
    if keys.count(key) > 1:
        raise ValueError(
            f"the file holds {keys.count(key)} arrays named {key!r}; save them stacked, as one"
        )
    return key


def choice_among(keys: Sequence[str]) -> str:
    more = f", and {len(keys) - _MOST_LISTED} more" if len(keys) > _MOST_LISTED else ""
    return f"choose with --key among {', '.join(map(repr, keys[:_MOST_LISTED]))}{more}"
