"""Rows as CSV that a spreadsheet shows as they are."""

import csv
import io

from voxprior.results import Table

FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")  # noqa: RUF001


def to_csv(rows: Table) -> bytes:
    """With a byte order mark, without which Excel does not take it for UTF-8."""
    text, headings = io.StringIO(), list({heading: 0 for row in rows for heading in row})
    writer = csv.DictWriter(text, headings, quoting=csv.QUOTE_NONNUMERIC)
    writer.writeheader()
    writer.writerows({heading: _inert(cell) for heading, cell in row.items()} for row in rows)
    return text.getvalue().encode("utf-8-sig", "backslashreplace")


def _inert(cell: object) -> object:
    runs = isinstance(cell, str) and cell.lstrip().startswith(FORMULA_STARTS)
    return f"'{cell}" if runs else cell
