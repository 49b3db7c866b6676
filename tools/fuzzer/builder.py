"""Builds one kernel's statements and loops, in spellings chosen at random."""

import itertools
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from random import Random
from typing import TypeVar

from .spaces import DOUBLE, FLOAT, INTEGERS, Array, Index, Range, plus
from .syntax import Expr, Input, Statement

T = TypeVar("T")
SYMBOLS = ("n", "m", "p", "steps")
SIGNED_COUNTERS = ("int", "long", "short")
UNSIGNED_COUNTERS = ("unsigned", "size_t", "unsigned char")


@dataclass
class Scope:
    """A C block that is being written, and what is declared in it."""

    statements: list[Statement] = field(default_factory=list)
    cleanup: list[Statement] = field(default_factory=list)
    arrays: list[Array] = field(default_factory=list)
    scalars: list[str] = field(default_factory=list)
    counters: list[Index] = field(default_factory=list)


class Builder:
    """A kernel in the making. Its style is drawn once, so that it reads as the work of one author."""

    def __init__(self, random: Random, name: str) -> None:
        self.random, self.name = random, name
        self.element = self.weighted({DOUBLE: 10, FLOAT: 6, **dict(zip(INTEGERS, (2, 1, 1, 1)))})
        self.symbols = SYMBOLS[: self.pick((1, 2, 2, 3, 3))]
        self.largest = self.weighted({70: 6, 150: 1})
        self.smallest = self.weighted({0: 3, 1: 1})
        self.size_type = self.weighted({"int": 12, "long": 3, "size_t": 3, "unsigned": 1})
        self.counter_types = self.weighted({(self.size_type,): 8, SIGNED_COUNTERS: 1, UNSIGNED_COUNTERS: 1})
        self.signed = all(kind in SIGNED_COUNTERS for kind in (self.size_type, *self.counter_types))
        self.size_place = self.weighted({"parameter": 12, "field": 3, "global": 2, "constant": 2})
        self.layouts = self.weighted({
            ("flat",): 8, ("nested",): 4, ("field",): 2, ("flat", "pitched"): 2, ("fixed",): 1, ("flat", "rows"): 1,
            ("flat", "nested", "field", "global", "pitched", "fixed", "rows"): 2,
        })
        self.restrict_odds = self.weighted({0.0: 5, 0.5: 1, 1.0: 2})
        self.oddity = self.weighted({0.0: 4, 0.1: 3, 0.35: 2})
        self.constants = [self.random.randint(1, 36) for _ in SYMBOLS[:-1]] + [self.random.randint(1, 5)]
        self.inputs: list[Input] = []
        self.scopes = [Scope(scalars=["result"])]
        self.deepest = self.highest_rank = 0
        self.has_large_frame = self.recurses = False
        self._numbers = itertools.count()
        self._sizes = {symbol: self._declare_size(symbol, value) for symbol, value in zip(SYMBOLS, self.constants)}

    def chance(self, odds: float) -> bool:
        return self.random.random() < odds

    def odd(self) -> bool:
        """Whether to choose an unusual spelling."""
        return self.chance(self.oddity)

    def pick(self, choices: Sequence[T]) -> T:
        return self.random.choice(choices)

    def weighted(self, weights: dict[T, int]) -> T:
        return self.random.choices(list(weights), list(weights.values()))[0]

    def shuffled(self, items: Sequence[T]) -> list[T]:
        return self.random.sample(items, len(items))

    def fresh(self, stem: str) -> str:
        return f"{stem}{next(self._numbers)}"

    def add_input(self, name: str, place: str, declaration: str, value: str) -> str:
        """Declares an input, with `@` in the declaration for its name, and returns how the kernel refers to it."""
        if place == "global":
            name = f"{self.name}_{name}"
            value = value.replace("@", name) if "@" in value else f"{name} = {value}"
        self.inputs.append(Input(name, place, declaration.replace("@", name), value))
        return f"s->{name}" if place == "field" else name

    def _declare_size(self, symbol: str, constant: int) -> str:
        if self.size_place == "constant":
            return str(constant)
        return self.add_input(symbol, self.size_place, f"{self.size_type} @", f"size.{symbol}")

    def size(self, symbol: str, offset: int = 0) -> str:
        return plus(self._sizes[symbol], offset)

    def whole(self) -> Range:
        return Range(self.pick(self.symbols))

    def space(self, rank: int) -> list[Range]:
        return [self.whole() for _ in range(rank)]

    @property
    def arrays(self) -> list[Array]:
        return [array for scope in self.scopes for array in scope.arrays]

    @property
    def scalars(self) -> list[str]:
        return [scalar for scope in self.scopes for scalar in scope.scalars]

    @property
    def counters(self) -> list[Index]:
        return [counter for scope in self.scopes for counter in scope.counters]

    def emit(self, form: str, *operands: Expr, owner: str = "") -> None:
        self.scopes[-1].statements.append(Statement(Expr(form, operands), owner=owner))

    def assign(self, target: str, value: Expr, operator: str = "=") -> None:
        self.emit(f"{target} {operator} {{}};", value)

    def scalar(self, value: Expr) -> str:
        name = self.fresh("v")
        self.assign(f"{self.element.computed} {name}", value)
        self.scopes[-1].scalars.append(name)
        return name

    @contextmanager
    def block(self, head: str, *operands: Expr, tail: str = "") -> Iterator[None]:
        self.scopes.append(Scope())
        yield
        scope = self.scopes.pop()
        body = (*scope.statements, *scope.cleanup)
        self.scopes[-1].statements.append(Statement(Expr(head, operands), body, tail))

    @contextmanager
    def filling(self, array: Array) -> Iterator[None]:
        """Surrounds the statements that first write all of a temporary's region, after which it may be read."""
        scope = self.scopes[-1]
        start = len(scope.statements)
        yield
        if array.temporary and array not in self.arrays:
            scope.statements[start:] = [replace(each, owner=array.name) for each in scope.statements[start:]]
            scope.arrays.append(array)

    @contextmanager
    def counting(self, head: str, counter: Index, tail: str = "") -> Iterator[Index]:
        """A loop whose head keeps the counter in its range."""
        with self.block(head, tail=tail):
            self.scopes[-1].counters.append(counter)
            self.deepest = max(self.deepest, len(self.counters))
            yield counter

    @contextmanager
    def loop(self, span: Range, *, start: tuple[Index, int] | None = None, stop: tuple[Index, int] | None = None,
             step: int = 1, down: bool = False, plain: bool = False) -> Iterator[Index]:
        """A loop over the range, or over the part of it from `start` and before `stop`, each a counter and an offset.

        The caller sees to it that these lie within the range. Only a `plain` loop is sure to allow `continue`.
        """
        name, kind = self.fresh("i"), self.pick(self.counter_types)
        first = plus(start[0].text, start[1]) if start else str(span.low)
        base, offset = (stop[0].text, stop[1]) if stop else (self.size(span.symbol), span.high)
        counter = Index(name, span)
        if down:
            with self.counting(self._downward_head(name, kind, first, base, offset, step), counter):
                yield counter
            return

        advance = f"{name} += {step}" if step > 1 else self.pick((f"{name}++", f"++{name}"))
        # An unsigned bound must not be taken below zero.
        tests = [f"{name} < {plus(base, offset)}" if self.signed or offset >= 0 else f"{name} + {-offset} < {base}"]
        if self.odd():
            tests.append(f"{name} + {1 - offset} <= {base}" if offset <= 0 else f"{plus(base, offset)} > {name}")
            if self.signed:
                tests.append(f"{name} <= {plus(base, offset - 1)}")
            if first == "0" and offset >= 0 and step == 1:
                tests.append(f"{name} != {plus(base, offset)}")
        test = self.pick(tests)
        if not plain and self.odd() and self.chance(0.4):
            self.emit(f"{kind} {name} = {first};")
            head, tail = f"while ({test})", f"{advance};"
        else:
            head, tail = f"for ({kind} {name} = {first}; {test}; {advance})", ""
        with self.counting(head, counter, tail):
            yield counter

    def _downward_head(self, name: str, kind: str, first: str, base: str, offset: int, step: int) -> str:
        if offset >= 0 and step == 1 and (not self.signed or self.chance(0.3)):
            return f"for ({kind} {name} = {plus(base, offset)}; {name}-- > {first};)"
        if not self.signed:
            kind, base, first = "int", f"(int)({base})", f"(int)({first})"
        advance = f"{name} -= {step}" if step > 1 else f"{name}--"
        return f"for ({kind} {name} = {plus(base, offset - 1)}; {name} >= {first}; {advance})"

    @contextmanager
    def nest(self, space: Sequence[Range], *, reorder: float = 0.2, plain: bool = False) -> Iterator[list[Index]]:
        """Loops over every point of a box, at times in another order or direction. Gives the box's subscripts."""
        order = self.shuffled(range(len(space))) if self.chance(reorder) else list(range(len(space)))
        with ExitStack() as stack:
            indices = {d: stack.enter_context(self.loop(space[d], down=self.odd(), plain=plain)) for d in order}
            yield [indices[d] for d in range(len(space))]
