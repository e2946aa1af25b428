"""The `data` option: paths go to the engine as they are, and frames as Parquet."""

import base64
import importlib
import io
import os
from collections.abc import Iterator, Mapping
from typing import Any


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
        return _of_polars(name, frame.lazy().collect())
    if "pandas.DataFrame" in kinds:
        return _of_pandas(name, frame)
    raise TypeError(
        f"table {name} is a {type(frame).__name__}; give a path, or a pandas or Polars DataFrame"
    )


def _unfit(table: str, column: str) -> ValueError:
    return ValueError(
        f"column {column} of {table} has values of several types, or of one that no table holds; "
        "convert it to text, or drop it"
    )


def _of_polars(name: str, frame: Any) -> bytes:
    for column in frame.get_columns():
        if str(column.dtype) == "Object":
            raise _unfit(name, column.name)
        # Parquet would hold them as bytes.
        if str(column.dtype) in ("Int128", "UInt128"):
            frame = frame.with_columns(column.cast(str))
    file = io.BytesIO()
    frame.write_parquet(file)
    return file.getvalue()


def _of_pandas(name: str, frame: Any) -> bytes:
    try:
        arrow = importlib.import_module("pyarrow")
        parquet = importlib.import_module("pyarrow.parquet")
    except ImportError:
        raise ImportError("a pandas frame needs pyarrow; run `pip install pyarrow`") from None
    if any(frame.columns.names):
        raise ValueError(
            f"the model sees the names of columns, and those of {name} come from its data, as "
            "after a pivot; give the frame from before that, or set frame.columns to plain names"
        )
    index = frame.index
    only_counts = index.names == [None] and index.tolist() == list(range(len(index)))
    if not only_counts and not set(index.names) <= set(frame.columns):
        frame = frame.reset_index()
    columns = {}
    for label, cells in frame.items():
        parts = label if isinstance(label, tuple) else [label]
        column = "_".join(str(it) for it in parts if it != "")
        if column in columns:
            raise ValueError(f"two columns of {name} are named {column}; rename one")
        # Parquet would hold a period as a count since 1970, and a range as two numbers.
        if str(getattr(cells.dtype, "categories", cells).dtype).startswith(("period", "interval")):
            cells = cells.astype("category").cat.rename_categories(str)
        try:
            columns[column] = arrow.array(cells, from_pandas=True)
        except (arrow.ArrowException, OverflowError, TypeError, ValueError):
            # Its own message quotes a cell.
            raise _unfit(name, column) from None
    file = io.BytesIO()
    parquet.write_table(arrow.table(columns), file)
    return file.getvalue()
