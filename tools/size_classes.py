"""Reads and writes the tables of size classes in kernels/tuning/."""

import re
from collections.abc import Iterator
from typing import NamedTuple

SCALARS = {"f32": "float", "c64": "Complex<float>", "f64": "double", "c128": "Complex<double>"}
REGISTER_BUDGETS = (64, 80, 96, 128, 168, 255)
REGISTERS_IN_A_BLOCK = 65_536
TABLE = re.compile(
    r"TuningTable (\w+)<([\w<>]+)>\{\.generation = (\d+), \.classes = \{(.*?\})\}\};", re.DOTALL
)


class SizeClass(NamedTuple):
    rows: int
    columns: int
    row_lanes: int
    column_lanes: int
    registers: int

    def neighbours(self) -> Iterator["SizeClass"]:
        """The next budgets, and grids with twice or half the lanes on an axis or on both."""
        lower = [budget for budget in REGISTER_BUDGETS if budget < self.registers]
        higher = [budget for budget in REGISTER_BUDGETS if budget > self.registers]
        found = [self._replace(registers=budget) for budget in lower[-1:] + higher[:1]]
        for down, across in (2, 0.5), (0.5, 2), (2, 1), (1, 2), (0.5, 1), (1, 0.5):
            needed = self.registers / (down * across)
            budget = min(REGISTER_BUDGETS, key=lambda budget: abs(budget - needed))
            lanes = int(self.row_lanes * down), int(self.column_lanes * across)
            found.append(SizeClass(self.rows, self.columns, *lanes, budget))
        return filter(SizeClass.is_possible, found)

    def is_possible(self) -> bool:
        lanes = self.row_lanes * self.column_lanes
        return (
            0 < lanes * self.registers <= REGISTERS_IN_A_BLOCK
            and self.row_lanes <= 32
            and self.rows % self.row_lanes == self.columns % self.column_lanes == 0
        )


class Row(NamedTuple):
    size_class: SizeClass
    conditions: dict[str, int]
    """The fields that keep a class for some shapes or batches."""


class Table(NamedTuple):
    generation: int
    rows: list[Row]


def read_tables(header: str) -> dict[tuple[str, str], Table]:
    """By the table's name and its scalar type, such as ("qr", "c64")."""
    names = {spelling: name for name, spelling in SCALARS.items()}
    return {
        (name, names[scalar]): Table(int(generation), list(map(_row, re.findall("{[^}]*}", rows))))
        for name, scalar, generation, rows in TABLE.findall(header)
    }


def _row(text: str) -> Row:
    fields = {name: int(value) for name, value in re.findall(r"\.(\w+) = +(\d+)", text)}
    return Row(SizeClass(*(fields.pop(name) for name in SizeClass._fields)), fields)


def with_tables(header: str, tables: dict[tuple[str, str], Table]) -> str:
    """The header, with these in place of the tables between its marks for the formatter."""
    start, end = "// clang-format off\n", "// clang-format on\n"
    text = "\n".join(_spelled(*key, table) for key, table in sorted(tables.items()))
    return header[: header.index(start)] + start + text + header[header.index(end) :]


def _spelled(name: str, scalar: str, table: Table) -> str:
    rows = []
    for size_class, conditions in table.rows:
        fields = size_class._asdict() | conditions
        rows.append("    {" + ", ".join(f".{key} = {value}" for key, value in fields.items()) + "}")
    head = f"template <> inline constexpr TuningTable {name}<{SCALARS[scalar]}>"
    return f"{head}{{.generation = {table.generation}, .classes = {{\n" + ",\n".join(rows) + "}};\n"
