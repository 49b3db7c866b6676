"""Makes subscripts, conditions and expressions from what is in scope."""

from collections.abc import Sequence

from .builder import Builder
from .spaces import Array, Index, Range
from .storage import existing
from .syntax import Expr

REAL_OPERATORS = {"({} + {})": 8, "({} - {})": 5, "({} * {})": 5, "(({} + {}) / 2)": 3}
INTEGER_OPERATORS = {"({} + {})": 6, "({} - {})": 3, "({} * {})": 3, "({} ^ {})": 2, "({} | {})": 1, "({} & {})": 1}


def load(b: Builder, array: Array, *indices: Index) -> Expr:
    cast = f"({b.element.computed})" if array.element.stored != b.element.computed else ""
    return Expr(cast + array.at(*indices))


def read(b: Builder, indices: Sequence[Index], *, reuse: float = 0.5) -> Expr:
    """An element of some array, at exactly these subscripts."""
    return load(b, existing(b, [index.range for index in indices], reuse=reuse), *indices)


def target(b: Builder, indices: Sequence[Index], *, reuse: float = 0.25) -> str:
    return existing(b, [index.range for index in indices], reuse=reuse).at(*indices)


def nearby(b: Builder, array: Array, indices: Sequence[Index]) -> list[Index]:
    """The subscripts, each moved as far as the array's region allows, and by 2 at most."""
    shifts = [index.range.shifts_into(part) for index, part in zip(indices, array.region)]
    return [index + b.pick([s for s in allowed if abs(s) <= 2]) for index, allowed in zip(indices, shifts)]


def mirrored(b: Builder, index: Index) -> Index:
    span = index.range
    return Index(f"({b.size(span.symbol, span.high + span.low - 1)} - {index})", span)


def affine_subscript(b: Builder, counters: Sequence[Index]) -> Index:
    """A counter, shifted, mirrored, scaled, or added to another over the same symbol."""
    index = b.pick(counters)
    if b.odd():
        span = index.range
        if b.chance(0.5) or span.high > 0:
            return mirrored(b, index)
        other = b.pick([each for each in counters if each.range.symbol == span.symbol and each.range.high <= 0])
        form = b.pick((f"{index} / 2", f"({index} + {other}) / 2", f"({index} + {other}) % {b.size(span.symbol)}"))
        return Index(form, Range(span.symbol))
    return index + b.pick((0, 0, 0, 1, -min(index.range.low, 1), -min(index.range.low, 2)))


def affine_subscripts(b: Builder) -> list[Index]:
    counters = [counter for counter in b.counters if counter.range.symbol != "steps"]
    rank = min(len(counters), b.pick((1, 2, 2, 2, 3)))
    if b.odd():
        return [affine_subscript(b, counters) for _ in range(rank)]
    chosen = b.random.sample(counters, rank)
    if b.chance(0.6):
        chosen.sort(key=counters.index)
    return [affine_subscript(b, [counter]) for counter in chosen]


def constant(b: Builder) -> Expr:
    if not b.element.real:
        return Expr(f"{b.pick((0, 1, 2, 3, 7, 255))}u")
    return Expr(b.pick(("0.0", "1.0", "0.5", "0.25", "0.3", "0.7", "-0.6")) + "f" * (b.element.computed == "float"))


def cheap(b: Builder) -> Expr:
    """A value that needs no array: a constant, an argument, a counter or a scalar."""
    kind = b.element.computed
    choice = b.weighted({"constant": 4, "argument": 1, "counter": 2 * bool(b.counters), "scalar": len(b.scalars) - 1})
    if choice == "argument":
        value = "0.1 * (size.seed % 9)" if b.element.real else "size.seed"
        return Expr(b.add_input(b.fresh("c"), "parameter", f"{kind} @", value))
    if choice == "counter":
        return Expr(f"(({kind})({b.pick(b.counters)})" + (" / 64)" if b.element.real else ")"))
    return Expr(b.pick(b.scalars[1:])) if choice == "scalar" else constant(b)


def data_condition(b: Builder, value: Expr) -> Expr:
    tests = ("{} > 0", "{} < 0.4", "{} != 0", "{} == 0") if b.element.real else ("{} % 2", "{} % 8 < 5", "{} != 0")
    return Expr(b.pick(tests), (value,))


def affine_condition(b: Builder) -> str:
    i, j = b.pick(b.counters), b.pick(b.counters)
    size, small = b.size(b.pick(b.symbols)), b.random.randint(0, 5)
    tests = [f"{i} % {b.pick((2, 3, 4))} == {small % 2}", f"{i} > {small}", f"{i} != {small}", f"{i} + 1 < {size}",
             f"2 * {i} < {size}", f"{i} == 0", f"{i} + 1 == {b.size(i.range.symbol)}", f"({i} + {j}) % 2"]
    if i != j:
        tests += [f"{i} < {j}", f"{i} != {j}", f"{i} == {j}", f"{i} + {j} < {size}", f"{i} <= {j} + {small}"]
    return b.pick(tests) if b.chance(0.75) else f" {b.pick(('&&', '||'))} ".join(b.random.sample(tests, 2))


def condition(b: Builder, indices: Sequence[Index]) -> Expr:
    return Expr(affine_condition(b)) if b.chance(0.45) else data_condition(b, read(b, indices))


def unary(b: Builder, value: Expr) -> Expr:
    if not b.element.real:
        return Expr(b.pick(("({} >> 3)", "(~{})", "({} / 3)", "({} % 11)")), (value,))
    f = "f" * (b.element.computed == "float")
    forms = {"(- {})": 2, f"fabs{f}({{}})": 2, "({} / 3)": 3, f"sqrt{f}(fabs{f}({{}}))": 1, f"sin{f}({{}})": 1}
    return Expr(b.weighted(forms), (value,))


def combine(b: Builder, values: Sequence[Expr]) -> Expr:
    """One expression that uses all the values."""
    if len(values) == 1:
        return unary(b, values[0]) if b.chance(0.1) else values[0]
    cut = b.random.randrange(1, len(values))
    form = b.weighted(REAL_OPERATORS if b.element.real else INTEGER_OPERATORS)
    if b.odd():
        form = b.pick(("({0} < {1} ? {0} : {1})", "({0} > {1} ? {0} : {1})"))
    return Expr(form, (combine(b, values[:cut]), combine(b, values[cut:])))


def formula(b: Builder, indices: Sequence[Index], *known: Expr) -> Expr:
    """An expression of the known values, of arrays at these subscripts or some of them, and of cheap values."""
    values = list(known) or [read(b, indices)]
    for _ in range(b.pick((0, 1, 1, 2))):
        some = indices if b.chance(0.7) else [b.pick(indices)]
        values.append(read(b, some) if b.chance(0.6) else cheap(b))
    return combine(b, b.shuffled(values))


def update(b: Builder, place: str, value: Expr) -> None:
    """place = place op value, for a sum, a product, a minimum, a maximum or a bitwise operator."""
    forms = {"@ += {};": 8, "@ = @ + {};": 2, "@ -= {};": 2, "if ({0} > @) @ = {0};": 1, "@ = {0} < @ ? {0} : @;": 1}
    forms |= {"@ *= 1 + {} / 64;": 1} if b.element.real else {"@ ^= {};": 2, "@ |= {};": 1, "@ *= {} | 1;": 1}
    b.emit(b.weighted(forms).replace("@", place), value)


def divided(b: Builder, value: Expr, pivot: Expr) -> Expr:
    return Expr("{} / (2 + fabs({}))" if b.element.real else "{} / ({} | 1)", (value, pivot))
