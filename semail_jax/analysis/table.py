"""A table, and its forms as text. No cell can become markup or a formula."""

import csv
import io
import re
from typing import NamedTuple

# An underscore inside a word is plain text already.
MARKDOWN_SYNTAX = re.compile(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])")
FORMULA_START = re.compile(r"^(?=\s*[=+\-@])")


class Number(NamedTuple):
    value: float | None
    decimals: int = 0

    def __str__(self) -> str:
        return "" if self.value is None else f"{self.value:z,.{self.decimals}f}"


class Mean(NamedTuple):
    value: float | None
    spread: float | None
    decimals: int = 0

    def __str__(self) -> str:
        parts = (str(Number(part, self.decimals)) for part in (self.value, self.spread))
        return " ± ".join(filter(None, parts))


Row = dict[str, str | Number | Mean]


class Table(NamedTuple):
    rows: list[Row]

    @property
    def columns(self) -> list[str]:
        """Those with something to show."""
        names = self.rows[0] if self.rows else ()
        return [name for name in names if any(str(row[name]) for row in self.rows)]

    def to_markdown(self) -> str:
        columns = self.columns
        lines = [columns, ["---" if isinstance(self.rows[0][c], str) else "---:" for c in columns]]
        lines += [[_markdown_text(str(row[name])) for name in columns] for row in self.rows]
        return "".join(f"| {' | '.join(line)} |\n" for line in lines if line)

    def to_csv(self) -> str:
        """Every column, unrounded, with each spread in a column of its own."""
        records = [_record(row) for row in self.rows]
        text = io.StringIO()
        csv.writer(text).writerows([*records[:1], *(record.values() for record in records)])
        return text.getvalue()


def _markdown_text(text: str) -> str:
    return MARKDOWN_SYNTAX.sub(r"\\\g<0>", " ".join(text.splitlines()))


def _record(row: Row) -> dict[str, str | float | None]:
    record: dict[str, str | float | None] = {}
    for name, cell in row.items():
        record[name] = FORMULA_START.sub("'", cell) if isinstance(cell, str) else cell.value
        if isinstance(cell, Mean):
            record[f"{name} spread"] = cell.spread
    return record
