"""Markdown tables, printed a row at a time."""


class Table:
    def __init__(self, *headings: object, digits: int | tuple[int, ...] = 2) -> None:
        self._digits = (digits,) * len(headings) if isinstance(digits, int) else (0, *digits)
        print("|", " | ".join(map(str, headings)), "|\n|" + "---|" * len(headings))

    def row(self, *cells: object) -> None:
        texts = (
            cell if isinstance(cell, str | int) else f"{cell:.{digits}f}"
            for cell, digits in zip(cells, self._digits, strict=False)
        )
        print("|", " | ".join(map(str, texts)), "|", flush=True)
