"""Markdown tables, printed a row at a time because rows can take minutes."""


def print_header(*headings: str) -> None:
    print_row(*headings)
    print("|" + "---|" * len(headings))


def print_row(*cells: str) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)
