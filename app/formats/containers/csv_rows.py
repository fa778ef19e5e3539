"""CSV and its relatives. Arrow parses the blocks that are strictly regular, and Python's csv the others."""

import csv
import re
from collections.abc import Collection, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from app.formats.buffers import bytes_of
from app.formats.containers.chunks import (
    CHUNK_ROWS,
    HEADER_SEARCH_ROWS,
    Chunk,
    Table,
    by_name,
    check_width,
    find_header,
    is_filler,
    normalise,
)
from app.formats.containers.decoding import TextWindow
from app.formats.errors import RowFault, problem
from app.formats.writing.safe_csv import EXPORT_MARK, FORMULA

_SEPARATORS = ",;\t|"
_WIDEST_TITLE = 2


def read_delimited(text: TextWindow, known: Collection[str]) -> Table:
    reader = _Delimited(text, known)
    name = "TSV" if reader.separator == "\t" else "CSV"
    return Table(name, reader.chunks(), header=reader.header, header_line=reader.header_line)


def _split(line: bytes, separator: str) -> list[str]:
    return next(csv.reader([line.decode()], delimiter=separator, skipinitialspace=True), [])


class _Delimited:
    def __init__(self, text: TextWindow, known: Collection[str]) -> None:
        self.text, self.file = text, text.file
        # The module's own limit is global, and only 128 KB.
        csv.field_size_limit(max(csv.field_size_limit(), 2 * self.file.limits.row_bytes))
        lines = text.peek_lines(256 * 1024).splitlines(keepends=True)[:HEADER_SEARCH_ROWS]
        hint = re.match(rb'"?sep=([ -~\t])"?[,;\s]*$', lines[0], re.IGNORECASE)
        separators = hint[1].decode() if hint and hint[1] != b'"' else _SEPARATORS
        if self._lacks_header(lines, separators):
            return
        found = {
            separator: find_header(
                [[] if hint and not at else _split(line, separator) for at, line in enumerate(lines)], known
            )
            for separator in separators
        }
        self.separator = max(found, key=lambda each: (found[each][1], -found[each][0], found[each][2]))
        position = found[self.separator][0]
        self.header = [normalise(cell) for cell in _split(lines[position], self.separator)] or [""]
        check_width(self.file, len(self.header))
        self.named = max((at + 1 for at, name in enumerate(self.header) if name), default=1)
        mark = self.separator.encode()
        # Only a padded header shows that spaces after a separator are not part of the text.
        self.padded = lines[position].count(mark + b" ") >= max(self.named - 1, 1)
        self.header_line = text.line + position
        text.skip(b"".join(lines[: position + 1]))

    def _lacks_header(self, lines: list[bytes], separators: str) -> bool:
        """Takes the columns' names from the options, where those know the file by its first rows."""
        if not (header_for := self.file.options.header_for):
            return False
        for separator in separators:
            reader = csv.reader(map(bytes.decode, lines), delimiter=separator)
            rows: list[list[str]] = []
            above = 0
            for row in reader:
                filled = sum(bool(cell.strip()) for cell in row)
                if not rows and filled <= _WIDEST_TITLE:
                    above = reader.line_num
                elif filled and not row[0].startswith("```"):
                    rows.append(row)
            # The last row may go on beyond these lines.
            if names := header_for(rows[:-1] or rows):
                self.separator, self.header, self.named = separator, list(names), len(names)
                self.padded, self.header_line = False, self.text.line
                self.text.skip(b"".join(lines[:above]))
                return True
        return False

    def chunks(self) -> Iterator[Chunk]:
        while True:
            self.text.skip_blank_lines()
            block = self.text.peek_lines(self.file.options.block_bytes)
            if not block:
                return
            chunk = self._parse_regular(block) or self._parse_forgiving(block)
            if EXPORT_MARK in self.header:
                chunk.columns = {name: _unguard(column) for name, column in chunk.columns.items()}
            if chunk:
                yield chunk

    def _parse_regular(self, block: bytes) -> Chunk | None:
        """Parse a block in which every row is well formed and full. None means that it is not so."""
        width = len(self.header)
        if self.padded or width == 1 or block.startswith(b"\xef\xbb\xbf"):
            return None
        if b"\r" in block and block.count(b"\r") != block.count(b"\r\n"):
            return None
        data = np.frombuffer(block, np.uint8)
        line_ends = np.flatnonzero(data == ord("\n"))
        quotes = np.flatnonzero(data == ord('"'))
        closing = np.flatnonzero(np.searchsorted(quotes, line_ends) % 2 == 0)
        if not len(closing):
            return None
        end = int(line_ends[closing[-1]]) + 1
        block, quotes = block[:end], quotes[: np.searchsorted(quotes, end)]
        # Quotation marks open and close in turn, each at the edge of a cell or doubled inside one.
        edges = np.zeros(256, np.bool_)
        edges[list(b'"\r\n' + self.separator.encode())] = True
        before, after = data[:end].take(quotes[::2] - 1), data.take(quotes[1::2] + 1)
        if not (edges.take(before).all() and edges.take(after).all()):
            return None
        names = [str(at) for at in range(width)]
        try:
            table = pyarrow.csv.read_csv(
                pa.BufferReader(block),
                pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(block) + 1),
                pyarrow.csv.ParseOptions(delimiter=self.separator, newlines_in_values=True),
                pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
            )
        except pa.ArrowInvalid:
            return None
        columns = [column.combine_chunks() for column in table.columns]
        if table.num_rows != len(closing) or self._may_hold_odd_rows(columns):
            return None
        lines = self.text.line + np.concatenate([[0], closing[:-1] + 1])
        self.text.skip(block)
        return Chunk(by_name(self.header, columns), lines)

    def _may_hold_odd_rows(self, columns: list[pa.Array]) -> bool:
        """Whether a row may be filler, or have cells beyond the header. The forgiving parser decides."""
        if any(len(bytes_of(column)) for column in columns[self.named :]):
            return True
        # A filler row has, in each cell, no letter or digit but those of the column's name.
        for name, column in zip(self.header[1:], columns[1:], strict=True):
            letters = "[^a-z0-9]*".join(re.sub("[^a-z0-9]", "", name))
            pattern = f"(?i)^[^a-z0-9]*(?:{letters}[^a-z0-9]*)?$"
            if not pc.any(pc.match_substring_regex(column.unique(), pattern)).as_py():
                return False
        return True

    def _parse_forgiving(self, block: bytes) -> Chunk:
        size = len(block)
        while True:
            at_end = len(self.text.peek(len(block) + 1)) == len(block)
            lines = block.splitlines(keepends=True)
            chunk, used = self._parse_lines([line.decode() for line in lines], at_end)
            if used:
                self.text.skip(b"".join(lines[:used]))
                return chunk
            # The first row is longer than the block.
            if size >= self.file.limits.row_bytes:
                raise self.file.row_too_large(self.text.line)
            size *= 4
            block = self.text.peek_lines(size)

    def _parse_lines(self, lines: list[str], at_end: bool) -> tuple[Chunk, int]:
        """Parse the rows that end within `lines`, and say how many lines they take."""
        rows: list[list[str] | list[None]] = []
        starts: list[int] = []
        faults: dict[int, RowFault] = {}
        width, used = len(self.header), 0
        for start, end, cells in self._records(lines, at_end):
            used = end
            if not isinstance(cells, RowFault):
                if is_filler(cells, self.header):
                    continue
                cut_off = not lines[end - 1].endswith(("\n", "\r"))
                cells = self._shape_fault(cells, cut_off) or cells
            if isinstance(cells, RowFault):
                faults[len(rows)] = RowFault(cells.problem, "".join(lines[start:end]).rstrip("\r\n"))
                rows.append([None] * width)
            else:
                rows.append(cells if len(cells) == width else (cells + [""] * width)[:width])
            starts.append(start)
            if len(rows) >= CHUNK_ROWS:
                break
        columns = [pa.array(cells, pa.string()) for cells in zip(*rows, strict=True)]
        named = by_name(self.header, columns) if rows else {}
        return Chunk(named, self.text.line + np.array(starts, np.int64), faults), used

    def _records(self, lines: list[str], at_end: bool) -> Iterator[tuple[int, int, list[str] | RowFault]]:
        # The lines that an unclosed quotation mark swallowed are read one by one, so none is scanned again.
        start = swallowed = 0
        while start < len(lines):
            base, stop = start, start + 1 if start < swallowed else len(lines)
            rest = (lines[at] for at in range(base, stop))
            reader = csv.reader(rest, delimiter=self.separator, skipinitialspace=self.padded, strict=True)
            try:
                for cells in reader:
                    yield start, base + reader.line_num, cells
                    start = base + reader.line_num
            except csv.Error as error:
                unclosed = "end of data" in str(error)
                if unclosed and stop == len(lines) and not at_end:
                    return
                if not unclosed and base + reader.line_num == start + 1:
                    yield start, start + 1, self._split_loosely(lines[start])
                else:
                    yield start, start + 1, RowFault(problem("open_quote"))
                    swallowed = max(swallowed, base + reader.line_num - 1)
                start += 1

    def _split_loosely(self, line: str) -> list[str]:
        """Split a line that has text after a closing quotation mark, as in `"Hi" she said`."""
        bare = line.rstrip("\r\n").split(self.separator)
        if len(bare) == len(self.header) and not re.search(f'" +(?:{re.escape(self.separator)}|$)', line):
            return [cell[1:-1] if re.fullmatch('"[^"]*"', cell) else cell for cell in bare]
        return _split(line.encode(), self.separator)

    def _shape_fault(self, cells: list[str], cut_off: bool) -> RowFault | None:
        if len(cells) > self.named and any(cell.strip() for cell in cells[self.named :]):
            return RowFault(
                problem("extra_cells", cells=len(cells), named=self.named, separator=self.separator)
            )
        if cut_off and len(cells) < self.named:
            return RowFault(problem("last_row_cut_off", cells=len(cells), named=self.named))
        return None


def _unguard(column: pa.Array) -> pa.Array:
    if ord("'") not in bytes_of(column):
        return column
    guarded = pc.match_substring_regex(column, "^'" + FORMULA)
    return pc.if_else(guarded, pc.utf8_slice_codeunits(column, 1), column)
