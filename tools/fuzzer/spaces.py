"""Index ranges, and the arrays over them. A subscript is in bounds because its range lies within the array's."""

from collections.abc import Sequence
from dataclasses import dataclass


def plus(base: str, offset: int) -> str:
    if base == "0":
        return str(offset)
    return f"{base} {'+' if offset > 0 else '-'} {abs(offset)}" if offset else base


def grouped(text: str) -> str:
    return f"({text})" if " " in text else text


@dataclass(frozen=True)
class Range:
    """The integers from `low`, which is not negative, up to but without `symbol + high`."""

    symbol: str
    low: int = 0
    high: int = 0

    def shifts_into(self, outer: "Range") -> range:
        """The offsets that keep this range within the other, at every value of the symbol."""
        return range(outer.low - self.low, outer.high - self.high + 1) if self.symbol == outer.symbol else range(0)

    def narrowed(self, left: int, right: int) -> "Range":
        return Range(self.symbol, self.low + left, self.high - right)


@dataclass(frozen=True)
class Index:
    """A C expression whose value lies in the range."""

    text: str
    range: Range

    def __str__(self) -> str:
        return self.text

    def __add__(self, offset: int) -> "Index":
        return Index(plus(self.text, offset), self.range.narrowed(offset, -offset))

    def __sub__(self, offset: int) -> "Index":
        return self + -offset


@dataclass(frozen=True)
class Element:
    """A type of array elements. Integers are computed unsigned, so that overflow is defined."""

    stored: str
    computed: str
    tag: str

    @property
    def real(self) -> bool:
        return self.tag.startswith("F")


DOUBLE = Element("double", "double", "F64")
FLOAT = Element("float", "float", "F32")
INTEGERS = (
    Element("unsigned", "unsigned", "U32"),
    Element("uint64_t", "uint64_t", "U64"),
    Element("uint16_t", "unsigned", "U16"),
    Element("uint8_t", "unsigned", "U8"),
)


@dataclass(frozen=True)
class Array:
    """`region` is the part that holds values; `extents` are the allocated lengths.

    A flat array has one subscript, and the others one for each dimension. Only a contiguous array is one block.
    """

    name: str
    element: Element
    region: tuple[Range, ...]
    extents: tuple[str, ...]
    flat: bool
    contiguous: bool = True
    temporary: bool = False

    def at(self, *indices: Index) -> str:
        inside = (0 in index.range.shifts_into(part) for index, part in zip(indices, self.region, strict=True))
        assert all(inside), f"{indices} leaves {self}"
        return self.unchecked([index.text for index in indices])

    def unchecked(self, subscripts: Sequence[str]) -> str:
        if not self.flat:
            return self.name + "".join(f"[{subscript}]" for subscript in subscripts)
        offset = subscripts[0]
        for subscript, extent in zip(subscripts[1:], self.extents[1:]):
            offset = f"{grouped(offset)} * {grouped(extent)} + {subscript}"
        return f"{self.name}[{offset}]"

    @property
    def count(self) -> str:
        return "(size_t)" + " * ".join(map(grouped, self.extents))
