"""Recurrences over rows and columns, as in an alignment of sequences: in a table, in two rows, or in one."""

from collections.abc import Callable
from dataclasses import replace

from ..builder import Builder
from ..spaces import Index, Range
from ..storage import existing, new_argument, new_temporary
from ..syntax import Expr, Statement
from ..values import cheap, combine, data_condition, load, nearby, read, target


def cell(b: Builder, at: list[Index], neighbours: list[Expr]) -> Expr:
    """A value that stays bounded, from the neighbours and from data of the row and the column."""
    own = b.pick((read(b, at[:1], reuse=0), read(b, at[1:], reuse=0), read(b, at, reuse=0), cheap(b)))
    value = neighbours[0]
    for other in neighbours[1:]:
        form = b.pick(("({0} < {1} ? {0} : {1})", "({0} > {1} ? {0} : {1})", "(({0} + {1}) / 2)"))
        value = Expr(form, (value, other))
    if b.chance(0.3):
        return Expr("({} ? {} : {} / 2 + {})", (data_condition(b, read(b, at[1:], reuse=0)), b.pick(neighbours), value, own))
    return Expr("({} / 2 + {})", (value, own))


def observer(b: Builder) -> Callable[[list[Index], Expr], None]:
    """Declares what runs through all cells, and gives the function that updates it."""
    best, place, total = b.scalar(cheap(b)), b.fresh("place"), b.scalar(cheap(b))
    b.scopes[-1].scalars[-2:] = []
    b.emit(f"long {place} = 0;")
    b.scopes[-1].cleanup.append(Statement(Expr(f"result += {best} + {total} + {place} % 1000;")))

    def observe(at: list[Index], value: Expr) -> None:
        if b.chance(0.25):
            b.assign(best, Expr(f"{{0}} > {best} ? {{0}} : {best}", (value,)))
        elif b.chance(0.25):
            b.emit(f"if ({{0}} > {best}) {best} = {{0}}, {place} = 31 * (long){at[0]} + {at[1]};", value)
        if b.chance(0.25):
            b.assign(total, value, "+=")
        if b.chance(0.25):
            with b.block("if ({})", data_condition(b, value) if b.chance(0.5) else Expr("1")):
                b.assign(target(b, at, reuse=0.1), cheap(b))

    return observe


def in_table(b: Builder, space: list[Range]) -> None:
    is_temporary = b.chance(0.3)
    table = new_temporary(b, space, zeroed=True) if is_temporary else existing(b, space, reuse=0.1)
    inner = [part.narrowed(b.pick((1, 1, 2)), b.pick((0, 0, 1))) for part in space]
    observe = observer(b)
    with b.loop(inner[0]) as i:
        if b.chance(0.4):
            with b.block(f"if ({b.size(space[1].symbol)} > 0)"):
                b.assign(table.at(i, Index("0", space[1])), cheap(b))
        is_triangle = inner[0] == inner[1] and b.chance(0.4)
        with b.loop(inner[1], stop=(i, 1) if is_triangle else None) as j:
            others = [load(b, table, *nearby(b, table, [i, j])) for _ in range(b.pick((0, 1, 2)))]
            value = Expr(b.scalar(cell(b, [i, j], [load(b, table, i, j + -1), load(b, table, i + -1, j), *others])))
            with b.block("if ({})", data_condition(b, value) if b.chance(0.15) else Expr("1")):
                b.assign(table.at(i, j), value)
            if b.chance(0.2):
                b.assign(table.at(*nearby(b, table, [i, j])), Expr("{} / 4", (value,)), b.pick(("+=", "=")))
            observe([i, j], value)
    if is_temporary:
        with b.block(f"if ({b.size(space[0].symbol)} > 0)"), b.loop(space[1]) as j:
            b.assign("result", load(b, table, Index(b.size(space[0].symbol, -1), space[0]), j), "+=")


def in_two_rows(b: Builder, space: list[Range]) -> None:
    kind, rows = b.element.stored, []
    for _ in range(2):
        given, name = new_argument(b, space[1:], flat=True), b.fresh("row")
        b.emit(f"{kind} *{name} = {given.name};")
        rows.append(replace(given, name=name, region=(space[1],), extents=(b.size(space[1].symbol),)))
    last, now = rows
    observe = observer(b)
    with b.loop(space[0]) as i:
        with b.block(f"if ({b.size(space[1].symbol)} > 0)"):
            b.assign(now.at(Index("0", space[1])), cheap(b))
        with b.loop(space[1].narrowed(1, b.pick((0, 0, 1)))) as j:
            above = [load(b, last, *nearby(b, last, [j])) for _ in range(b.pick((1, 2)))]
            value = Expr(b.scalar(cell(b, [i, j], [load(b, now, j + -1), *above])))
            b.assign(now.at(j), value)
            observe([i, j], value)
        if b.chance(0.6):
            spare = b.fresh("row")
            b.emit(f"{kind} *{spare} = {last.name}; {last.name} = {now.name}; {now.name} = {spare};")
            return
        with b.loop(space[1]) as j:
            b.assign(last.at(j), load(b, now, j))


def in_one_row(b: Builder, space: list[Range]) -> None:
    row, gaps = new_argument(b, space[1:]), new_argument(b, space[1:])
    observe = observer(b)
    with b.loop(space[0]) as i:
        diagonal, left = b.scalar(cheap(b)), b.scalar(cheap(b))
        with b.loop(space[1].narrowed(1, 0)) as j:
            above = b.scalar(load(b, row, j))
            neighbours = [Expr(above), Expr(diagonal), b.pick((Expr(left), load(b, row, j + -1)))]
            if b.chance(0.4):
                b.assign(gaps.at(j), Expr("{} / 2", (combine(b, [load(b, gaps, j), Expr(above)]),)))
                neighbours.append(load(b, gaps, j))
            value = Expr(b.scalar(cell(b, [i, j], neighbours)))
            b.assign(row.at(j), value)
            b.assign(diagonal, Expr(above))
            with b.block("if ({})", data_condition(b, value) if b.chance(0.3) else Expr("1")):
                b.assign(left, value)
            observe([i, j], value)
        if b.chance(0.4):
            b.assign(target(b, [i], reuse=0), Expr(left))


def wavefront(b: Builder) -> None:
    with b.block(""):
        b.pick((in_table, in_table, in_two_rows, in_one_row))(b, b.space(2))


MOTIFS = {wavefront: 5}
