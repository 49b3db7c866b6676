"""Nests with no pattern to them, and flat subscripts that are hard to read as rows."""

from ..builder import Builder
from ..spaces import Range
from ..storage import new_argument
from ..syntax import Expr
from ..values import affine_condition, affine_subscripts, cheap, combine, read, target, update


def random_statement(b: Builder) -> None:
    reads = [read(b, affine_subscripts(b), reuse=0.8) for _ in range(b.pick((1, 2, 3)))]
    value = combine(b, reads + [cheap(b)] * b.pick((0, 1)))
    kind = b.weighted({"store": 6, "update": 3, "new scalar": 1, "old scalar": 1})
    if kind == "new scalar":
        b.scalar(value)
        return
    place = b.pick(b.scalars) if kind == "old scalar" else target(b, affine_subscripts(b), reuse=0.7)
    if kind == "update":
        update(b, place, value)
    else:
        b.assign(place, value)


def random_loop(b: Builder, depth: int) -> None:
    span = b.whole().narrowed(b.pick((0, 0, 1, 2)), b.pick((0, 0, 1)))
    start = stop = None
    outer = [counter for counter in b.counters if counter.range.symbol == span.symbol]
    if outer and b.chance(0.3):
        bound = b.pick(outer)
        span = bound.range
        start, stop = b.pick((((bound, b.pick((0, 1, 2))), None), (None, (bound, b.pick((-1, 0, 1))))))
    with b.loop(span, start=start, stop=stop, step=b.weighted({1: 12, 2: 2, 3: 1}), down=b.chance(0.15)):
        nested = b.random.randrange(count := b.pick((1, 1, 2, 2, 3)))
        for position in range(count):
            if depth > 1 and (position == nested or b.chance(0.25)):
                random_loop(b, depth - 1)
            elif b.chance(0.15):
                with b.block(f"if ({affine_condition(b)})"):
                    random_statement(b)
            else:
                random_statement(b)


def random_nests(b: Builder) -> None:
    for _ in range(b.pick((1, 1, 2))):
        random_loop(b, b.weighted({1: 2, 2: 6, 3: 3, 4: 1}))


def random_flat_subscripts(b: Builder) -> None:
    """Any small coefficients, on one array that is large enough for all of them: skewed, strided, rows overrun."""
    space = b.space(2)
    width = b.size(space[1].symbol)
    # No subscript below reaches (rows + 9) * (columns + 9), and none is negative.
    array = new_argument(b, [Range(part.symbol, 0, 9) for part in space], flat=True)
    for _ in range(b.pick((1, 2))):
        with b.nest(space, reorder=0.5) as (i, j):

            def element() -> str:
                row = b.pick((f"{i} * {width}", f"({i} + 1) * {width}", f"{i}", f"2 * {i}", f"3 * {i}"))
                column = b.pick((f"{j}", f"{j}", f"2 * {j}", f"({width} - {j})"))
                return f"{array.name}[{row} + {column} + {b.random.randrange(4)}]"

            reads = [Expr(f"({b.element.computed}){element()}") for _ in range(b.pick((1, 2)))]
            b.assign(element(), combine(b, [*reads, cheap(b)]))


def moving_pointers(b: Builder) -> None:
    """Subscripts kept in a second counter, in a pointer that advances, or in a pointer to the row."""
    space = b.space(2)
    to, source = (new_argument(b, space, flat=True) for _ in range(2))
    kind, cursor, at, row = b.element.stored, b.fresh("q"), b.fresh("k"), b.fresh("row")
    b.emit(f"{kind} *{cursor} = {to.name};")
    b.emit(f"int {at} = 0;")
    with b.loop(space[0]) as i:
        b.emit(f"const {kind} *{row} = {source.name} + {i} * {b.size(space[1].symbol)};")
        with b.loop(space[1]) as j:
            element = b.pick((f"{row}[{j}]", f"{source.name}[{at}]"))
            value = combine(b, [Expr(f"({b.element.computed}){element}"), read(b, b.pick(([i], [j], [j, i])))])
            b.assign(f"*{cursor}", value, b.pick(("=", "+=")))
            b.emit(f"{cursor}++, {at}++;")


def run_time_stride(b: Builder) -> None:
    """A stride from the caller that is negative, zero or positive."""
    span = b.whole()
    array = new_argument(b, [span, Range("steps", 0, 5)], flat=True)
    stride = b.add_input(b.fresh("stride"), "parameter", "int @", "size.seed % 5 - 2")
    with b.nest([b.whole(), span], reorder=0.5) as (j, i):
        place = f"{array.name}[2 * (int){b.size(span.symbol)} + (int){i} * {stride}]"
        b.assign(place, combine(b, [Expr(f"({b.element.computed}){place}"), read(b, [i, j])]))


MOTIFS = {random_nests: 20, random_flat_subscripts: 3, moving_pointers: 2, run_time_stride: 1}
