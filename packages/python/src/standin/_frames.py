"""The `data` option: paths go to the engine as they are, and frames as the content of a file."""

import base64
import io
import json
import os
from collections.abc import Iterator, Mapping
from typing import Any

from ._values import Unsendable, encode


def split_data(data: object) -> tuple[list[str], dict[str, str]]:
    """The values of `--data`, and each frame's name with its content in base64."""
    paths = []
    tables: dict[str, str] = {}
    for name, given in _named(data):
        if isinstance(given, str | os.PathLike):
            path = os.fspath(given)
            paths.append(path if name is None else f"{name}={path}")
        elif name is None:
            raise TypeError('a frame needs a name: write data={"orders": frame}')
        elif name in tables:
            raise ValueError(f"two frames are named {name}; rename one")
        else:
            tables[name] = base64.b64encode(_content(name, given)).decode()
    return paths, tables


def _named(data: object) -> Iterator[tuple[str | None, object]]:
    if isinstance(data, Mapping):
        yield from data.items()
    elif isinstance(data, list | tuple):
        for part in data:
            yield from _named(part)
    elif data is not None:
        yield None, data


def _content(name: str, frame: Any) -> bytes:
    kinds = {f"{it.__module__.partition('.')[0]}.{it.__name__}" for it in type(frame).__mro__}
    if kinds & {"polars.DataFrame", "polars.LazyFrame"}:
        file = io.BytesIO()
        frame.lazy().collect().write_parquet(file)
        return file.getvalue()
    if "pandas.DataFrame" in kinds:
        return _json_lines(name, frame)
    raise TypeError(
        f"table {name} is a {type(frame).__name__}; give a path, or a pandas or Polars DataFrame"
    )


def _json_lines(name: str, frame: Any) -> bytes:
    """pandas needs another package for Parquet, and its own JSON rounds numbers."""
    if any(frame.columns.names) or not all(isinstance(it, str) for it in frame.columns):
        raise ValueError(
            f"the model sees the names of columns, and those of {name} may be data, as after a "
            "pivot; give the frame from before the pivot, or set frame.columns to plain names"
        )
    repeats_columns = set(frame.index.names) <= set(frame.columns)
    only_counts = frame.index.names == [None] and frame.index.dtype.kind in "iu"
    if not repeats_columns and not only_counts and not frame.empty:
        frame = frame.reset_index()
    if frame.columns.has_duplicates:
        raise ValueError(f"two columns of {name} have the same name; rename one")
    if frame.empty:
        return frame.to_csv(index=False).encode()  # type: ignore[no-any-return]
    names = list(frame.columns)
    rows = zip(*(_cells(name, frame[column]) for column in names), strict=True)
    return "\n".join(json.dumps(dict(zip(names, row, strict=True))) for row in rows).encode()


def _cells(table: str, column: Any) -> list[Any]:
    cells = zip(column.tolist(), column.isna().tolist(), strict=True)
    try:
        return [None if is_missing else encode(cell) for cell, is_missing in cells]
    except Unsendable as problem:
        raise ValueError(
            f"column {column.name} of {table} has {problem.why}; convert the column, or drop it"
        ) from None
