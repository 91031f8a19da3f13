"""Find the header among rows of cells, and build a frame of text from the rows under it."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice

import pandas as pd
import pyarrow as pa

from priorshift._utils.errors import InputError
from priorshift.tables.delimited import NUMBER, Row

MAX_CELLS, MAX_COLUMNS = 100_000_000, 100_000


def check_size(cells: int, name: str) -> None:
    if cells > MAX_CELLS:
        raise InputError(f"{name} has more than {MAX_CELLS:,} cells, which is the limit. Split it into parts.")


def _reach(cells: list[str]) -> int:
    """The number of cells up to the last filled one."""
    return max(i + 1 for i, cell in enumerate(cells) if cell.strip())


def _header_position(rows: list[Row]) -> int:
    """The first row that names about as many columns as the rows below fill. What stands above is a title."""
    filled = [sum(bool(cell.strip()) for cell in cells) for _, cells in rows]
    usual = max(Counter(filled).items(), key=lambda item: item[::-1])[0]
    reach = max(Counter(_reach(cells) for _, cells in rows).items(), key=lambda item: item[::-1])[0]
    wide = [i for i, (_, cells) in enumerate(rows) if _reach(cells) >= reach and filled[i] >= usual - 1]
    position = wide[0] if wide else 0
    # A title can be as wide as a narrow table. Then an empty row parts it from the words just above the numbers.
    numeric = (i for i in range(position + 1, len(rows)) if any(map(NUMBER.fullmatch, rows[i][1])))
    last_words = next(numeric, 0) - 1
    if usual <= 3 and position < last_words < position + 5 and last_words in wide:
        return last_words if rows[last_words][0] > rows[last_words - 1][0] + 1 else position
    return position


def _row_names_header(rows: list[Row], position: int, separator: str | None) -> bool:
    """Whether the row above is a header as R writes it, with no cell over the row names."""
    if not position or not separator or rows[position - 1][0] + 1 != rows[position][0]:
        return False
    above = rows[position - 1][1]
    names = [cells[0] for _, cells in rows[position:]]
    fits = all(map(str.strip, above)) and all(len(cells) == len(above) + 1 for _, cells in rows[position:])
    counting = names == [str(i + 1) for i in range(len(names))]
    # Unquoted decimal commas also make each row a cell too long.
    distinct = len(set(names)) == len(names)
    plausible = counting or (distinct and (separator != "," or not any(map(NUMBER.fullmatch, names))))
    is_data = any(map(NUMBER.fullmatch, rows[position][1]))
    return fits and plausible and is_data and (len(above) > 1 or separator == " ")


def cell_frame(rows: Iterable[Row], names: list[str], name: str, expected: str) -> pd.DataFrame:
    """A frame of text, indexed by row number. ``expected`` says where the number of columns comes from."""
    if (width := len(names)) > MAX_COLUMNS:
        raise InputError(f"{name} has {width:,} columns, and the limit is {MAX_COLUMNS:,}. Leave out some columns.")
    body = iter(rows)
    numbers = list[int]()
    parts = [list[pa.Array]() for _ in names]
    while True:
        batch: list[str] = []  # flat, since a list for each row would keep the garbage collector busy
        for number, cells in islice(body, max(64, 200_000 // width)):
            if len(cells) != width and (len(cells) < width or any(map(str.strip, cells[width:]))):
                raise InputError(
                    f"{name}, row {number} has {len(cells)} cells, but {expected} {width}. "
                    "Complete or remove that row, and quote any cell that holds the separator."
                )
            numbers.append(number)
            batch += cells[:width]
        if not batch:
            break
        check_size(len(numbers) * width, name)
        for j, part in enumerate(parts):
            part.append(pa.array(batch[j::width], pa.large_string()))
    columns = {i: pd.array(pa.chunked_array(part, pa.large_string()), dtype="str") for i, part in enumerate(parts)}
    return pd.DataFrame(columns, index=numbers).set_axis(names, axis=1)


def text_frame(rows: Iterator[Row], name: str, has_header: bool, separator: str | None = None) -> pd.DataFrame:
    """The cells under the header. Empty rows are left out; ``attrs["empty"]`` has those that may have been data."""
    empty: list[Row] = []

    def filled_rows() -> Iterator[Row]:
        for row in rows:
            if any(map(str.strip, row[1])):
                yield row
            elif len(empty) < 1000:
                empty.append(row)

    filled = filled_rows()
    head = list(islice(filled, 200))
    if not head:
        raise InputError(f"{name} is empty. Give a table with a header row and rows under it.")
    if not has_header:
        head.insert(0, (0, [str(i + 1) for i in range(max(_reach(cells) for _, cells in head))]))
    position = _header_position(head) if has_header else 0
    header_row, header = head[position]
    if _row_names_header(head, position, separator):
        position -= 1
        header_row = head[position][0]
        header = ["", *head[position][1]]
    expected = f"the header (row {header_row}) names" if has_header else "other rows have"
    frame = cell_frame(chain(head[position + 1 :], filled), header[: _reach(header)], name, expected)
    last = frame.index[-1] if len(frame) else 0
    between = [(number, cells) for number, cells in empty if header_row < number < last]
    frame.attrs = {"empty": [number for number, cells in between if cells or frame.shape[1] == 1]}
    return frame
