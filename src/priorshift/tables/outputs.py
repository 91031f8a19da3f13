"""The tables that the commands write."""

import gzip
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa

from priorshift._utils.errors import InputError
from priorshift._utils.parallel import blocks
from priorshift._utils.terminal import is_stdout, progress
from priorshift.core.arrays import Array
from priorshift.tables.escape import csv_text


def is_parquet(path: str) -> bool:
    return path.lower().endswith(".parquet")


def with_plain_note(table: pa.Table) -> pa.Table:
    """pandas leaves a note on each column's type, which it cannot follow itself for some of Arrow's types."""
    note = (table.schema.metadata or {}).get(b"pandas")
    plain = note and {b"pandas": re.sub(rb'(?<="numpy_type": )"\w+<.*?\[pyarrow]"', b'"object"', note)}
    return table.replace_schema_metadata(plain)


def check_output(path: str, inputs: Iterable[str | None], is_table: bool = True) -> None:
    """Refuse before the work what could not be written after it."""
    target = Path("/dev/stdout" if path == "-" else path)
    writable = target.parent.is_dir() and os.access(target if target.exists() else target.parent, os.W_OK)
    if not is_stdout(path) and (target.is_dir() or not writable):
        raise InputError(f"{path} cannot be written. Name a file in a folder that exists and that you may write to.")
    if target.is_file() and any(name and Path(name).exists() and target.samefile(name) for name in inputs):
        raise InputError(f"{path} is also an input, and would be lost. Choose another name for the output.")
    if is_table and re.search(r"(?i)\.(xlsx?|ods|arff|jsonl?|feather|npy|zip|bz2|xz|zst|parquet\.gz)$", path):
        raise InputError(f"{path}: tables are written as .csv, .tsv (either with .gz) or .parquet. Choose one.")


def carried_names(names: Iterable[str], classes: Array) -> dict[str, str]:
    """What the output calls each copied column. One that has the name of a new column gets ``input_`` before it."""
    names = list(names)
    added = {"prediction", *(f"p_{name}" for name in classes)}
    renamed = {}
    for name in names:
        renamed[name] = name
        while renamed[name] in added or (renamed[name] != name and renamed[name] in names):
            renamed[name] = f"input_{renamed[name]}"
    return renamed


def prediction_frames(carried: Mapping[str, Array], classes: Array, proba: Array) -> Iterator[pd.DataFrame]:
    """The carried columns, ``prediction``, and one ``p_<class>`` a class, a block of rows at a time."""
    names = carried_names(carried, classes)
    with progress("Writing", "rows", True, len(proba)) as bar:
        for rows in blocks(len(proba), 1 + 500_000 // len(classes)):
            added = {"prediction": classes[proba[rows].argmax(axis=1)]}
            added |= {f"p_{name}": column for name, column in zip(classes, np.round(proba[rows].T, 10), strict=True)}
            yield pd.DataFrame({names[name]: cells[rows] for name, cells in carried.items()} | added)
            bar.update(rows.stop - rows.start)


def write_table(file: BinaryIO, path: str, frames: Iterable[pd.DataFrame]) -> None:
    """In the format that ``path`` names."""
    name = Path(path).name.lower()
    if is_parquet(path):
        import pyarrow.parquet

        table = pa.Table.from_pandas(pd.concat(frames), preserve_index=False)
        pyarrow.parquet.write_table(with_plain_note(table), file)
        file.flush()
        return
    separator = "\t" if name.removesuffix(".gz").endswith(".tsv") else ","
    with gzip.GzipFile("", "wb", 6, file, mtime=0) if name.endswith(".gz") else nullcontext(file) as stream:
        for i, frame in enumerate(frames):
            header = [list(frame.columns)] if i == 0 else []
            stream.write(csv_text(header + frame.to_numpy(object, na_value=None).tolist(), separator).encode())
    file.flush()
