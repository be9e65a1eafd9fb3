"""Imports follow the table of packages in docs/architecture.md."""

import ast
import re
from pathlib import Path

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "fstslu"


def documented_order():
    section = (ROOT / "docs/architecture.md").read_text("utf-8").split("## Packages")[1].split("\n## ")[0]
    cells = re.findall(r"^\| (`.*?) \|", section, re.MULTILINE)
    return re.findall(r"`(\w+)`", " ".join(cells))


def part_of(source):
    return source.relative_to(PACKAGE).parts[0].removesuffix(".py")


def imported_parts(source):
    """Imports inside functions count too. What `fstslu` itself exports belongs to `__init__`."""
    for node in ast.walk(ast.parse(source.read_text("utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            for alias in node.names:
                top, part, *_ = f"{prefix}{alias.name}.".split(".")
                if top == "fstslu":
                    yield part if part in ORDER else "__init__"


ORDER = documented_order()
SOURCES = sorted(PACKAGE.rglob("*.py"))


def test_the_table_names_every_part_once():
    assert sorted(ORDER) == sorted(set(map(part_of, SOURCES)))


def test_imports_point_up_the_table():
    wrong = [
        (str(source.relative_to(ROOT)), part)
        for source in SOURCES
        for part in imported_parts(source)
        if ORDER.index(part) > ORDER.index(part_of(source))
    ]
    assert not wrong
