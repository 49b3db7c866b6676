"""Producers and consumers that meet in temporaries, and the copies and fills around them."""

from collections.abc import Sequence

from ..builder import Builder
from ..spaces import Array, Index, Range
from ..storage import existing, new_argument, new_temporary
from ..syntax import Expr
from ..values import cheap, combine, condition, divided, formula, load, mirrored, nearby, read, target, update


def stage_space(b: Builder, source: Array) -> list[Range]:
    """The source's region, often less a margin, in which the next stage finds neighbours."""
    if b.chance(0.5):
        return list(source.region)
    return [part.narrowed(b.pick((0, 1, 1, 2)), b.pick((0, 1, 1, 2))) for part in source.region]


def stage_value(b: Builder, source: Array, indices: Sequence[Index]) -> Expr:
    if b.odd() and b.chance(0.4):
        indices = [mirrored(b, index) if b.chance(0.5) else index for index in indices]
    taps = {load(b, source, *nearby(b, source, indices)): None for _ in range(b.pick((1, 2, 3)))}
    return formula(b, indices, *taps)


def overwrite_part(b: Builder, array: Array) -> None:
    """A second write, which must not be taken to replace all of the first."""
    with b.nest(stage_space(b, array)) as at:
        if b.chance(0.5):
            with b.block("if ({})", condition(b, at)):
                b.assign(array.at(*at), formula(b, at))
        else:
            b.assign(array.at(*at), formula(b, at), b.pick(("=", "=", "+=")))


def produce(b: Builder, source: Array) -> Array:
    space = stage_space(b, source)
    made = new_temporary(b, space, zeroed=b.chance(0.15))
    with b.filling(made), b.nest(space) as at:
        b.assign(made.at(*at), cheap(b) if b.chance(0.1) else stage_value(b, source, at))
    if b.chance(0.15):
        overwrite_part(b, made)
    return made


def consume(b: Builder, source: Array) -> None:
    space = stage_space(b, source)
    use = b.weighted({"store": 8, "update": 2, "sum": 2, "corner": 1})
    if use == "corner":
        present = " && ".join(f"{b.size(part.symbol)} > {max(part.low - part.high, 0)}" for part in space)
        corner = [Index(b.pick((str(part.low), b.size(part.symbol, part.high - 1))), part) for part in space]
        with b.block(f"if ({present})"):
            b.assign("result", load(b, source, *corner), "+=")
        return
    with b.nest(space) as at:
        value = stage_value(b, source, at)
        if use == "store":
            b.assign(target(b, at, reuse=0.1), value)
        else:
            update(b, "result" if use == "sum" else target(b, at), value)


def chain(b: Builder) -> None:
    stages = [existing(b, b.space(b.weighted({1: 4, 2: 5, 3: 1})))]
    for _ in range(b.pick((1, 1, 2, 2, 3, 5))):
        stages.append(produce(b, stages[-1] if b.chance(0.8) else b.pick(stages)))
    if b.chance(0.1):
        overwrite_part(b, b.pick(stages))
    consume(b, stages[-1])


def copy(b: Builder, to: Array, source: Array, space: Sequence[Range]) -> None:
    alike = to.extents == source.extents and to.element == source.element and to.contiguous and source.contiguous
    whole = all(extent == b.size(part.symbol) for extent, part in zip(to.extents, space))
    if alike and whole and b.chance(0.7):
        call = "memcpy" if to.temporary != source.temporary and b.chance(0.8) else "memmove"
        b.emit(f"{call}({to.name}, {source.name}, {to.count} * sizeof({to.element.stored}));")
        return
    with b.nest(space) as at:
        b.assign(to.at(*at), load(b, source, *at))


def defensive_copies(b: Builder) -> None:
    """Copies an input, works on the copy, and copies the outcome back or elsewhere."""
    space = b.space(b.pick((1, 1, 2)))
    source = new_argument(b, space, flat=True)
    snapshot = new_temporary(b, space, flat=True)
    with b.filling(snapshot):
        copy(b, snapshot, source, space)
    if b.chance(0.25):
        overwrite_part(b, b.pick((source, snapshot)))
    if b.chance(0.3):
        consume(b, snapshot)
        return
    zeroed = b.chance(0.5)
    staged = new_temporary(b, space, zeroed=zeroed, flat=True)
    with b.filling(staged), b.nest(stage_space(b, snapshot) if zeroed else space) as at:
        b.assign(staged.at(*at), stage_value(b, snapshot, at))
    copy(b, source if b.chance(0.3) else new_argument(b, space, flat=True), staged, space)


def clear_and_accumulate(b: Builder) -> None:
    space = b.space(b.pick((1, 2)))
    total = new_temporary(b, space, flat=True) if b.chance(0.6) else new_argument(b, space, flat=True)
    with b.filling(total):
        b.emit(f"memset({total.name}, {b.pick((0, 0, 0, 1))}, {total.count} * sizeof({total.element.stored}));")
    with b.nest([*space, *b.space(b.pick((0, 1)))], reorder=0.5) as at:
        b.assign(total.at(*at[: len(space)]), formula(b, at[-2:]), b.pick(("+=", "+=", "=")))
    consume(b, total)


def slide(b: Builder) -> None:
    """Moves an array's contents along itself."""
    span, distance = b.whole(), b.pick((1, 2))
    array = new_argument(b, [span.narrowed(0, -distance)], flat=True)
    to, source = b.shuffled((array.name, f"{array.name} + {distance}"))
    b.emit(f"memmove({to}, {source}, {b.size(span.symbol)} * sizeof({array.element.stored}));")
    consume(b, array)


def flags(b: Builder) -> None:
    """A constant array that predicates later loops."""
    space = b.space(1)
    done = new_temporary(b, space)
    with b.filling(done), b.nest(space) as at:
        b.assign(done.at(*at), Expr(b.pick(("0", "0", "1"))))
    for _ in range(b.pick((1, 2, 3))):
        with b.nest(space) as at, b.block(f"if ({b.pick(('!', '!', ''))}{done.at(*at)})"):
            b.assign(done.at(*at) if b.chance(0.2) else target(b, at), formula(b, at))


def scratch_row(b: Builder) -> None:
    """A buffer that each pass of a loop fills and uses, allocated inside the loop or before it."""
    rows, columns = b.space(2)
    outside = new_temporary(b, [columns], zeroed=True) if b.chance(0.4) else None
    with b.loop(rows) as i:
        row = outside or new_temporary(b, [columns])
        with b.filling(row), b.loop(columns.narrowed(int(bool(outside) and b.odd()), 0)) as j:
            b.assign(row.at(j), formula(b, [i, j]))
        with b.loop(stage_space(b, row)[0]) as j:
            value = combine(b, [stage_value(b, row, [j]), read(b, [i])])
            update(b, target(b, b.pick(([i], [i, j]))), value)


def workspace(b: Builder) -> None:
    """An array of the caller that each step fills and uses, as a whole or a row at a time."""
    rows, columns = b.space(2)
    by_rows = b.chance(0.7)
    work = new_argument(b, [rows, columns] if by_rows else [columns])
    with b.loop(b.pick((Range("steps"), b.whole()))) as step:
        for _ in range(b.pick((1, 1, 2))):
            with b.loop(rows) as i:
                row = [i] if by_rows else []
                filled = columns.narrowed(b.pick((0, 0, 0, 1)), 0)
                with b.loop(filled, stop=(i, 1)) if rows == columns and b.odd() else b.loop(filled) as j:
                    b.assign(work.at(*row, j), formula(b, [i, j], read(b, [step])))
                if b.chance(0.4):
                    with b.loop(columns.narrowed(1, 0)) as j:
                        b.assign(work.at(*row, j), divided(b, load(b, work, *row, j), load(b, work, *row, j - 1)))
                with b.loop(columns, down=b.chance(0.3)) as j:
                    update(b, target(b, b.pick(([i, j], [j, i], [i])), reuse=0.1), load(b, work, *row, j))
    if b.chance(0.3):
        consume(b, work)


def table(b: Builder) -> None:
    """A recurrence over a table of which only the last row is read afterwards."""
    rows, columns = b.space(2)
    cells = new_temporary(b, [rows.narrowed(0, -1), columns.narrowed(0, -1)])
    tall, wide = cells.region
    with b.filling(cells):
        with b.loop(wide) as j:
            b.assign(cells.at(Index("0", tall), j), read(b, [j]))
        with b.loop(tall.narrowed(1, 0)) as i:
            b.assign(cells.at(i, Index("0", wide)), cheap(b))
            with b.loop(wide.narrowed(1, 0)) as j:
                earlier = b.random.sample([(i - 1, j), (i, j - 1), (i - 1, j - 1)], b.pick((1, 2, 3)))
                b.assign(cells.at(i, j), combine(b, [*(load(b, cells, *at) for at in earlier), read(b, [i - 1])]))
    with b.loop(wide) as j:
        b.assign(target(b, [j]), load(b, cells, Index(b.size(rows.symbol), tall), j))


def round_trips(b: Builder) -> None:
    """Recurrences into temporaries that are each read from the far end, so that none can shrink, but they take turns."""
    line = b.whole().narrowed(0, -1)
    for _ in range(b.pick((2, 3))):
        sums = new_temporary(b, [line])
        with b.filling(sums):
            b.assign(sums.at(Index("0", line)), cheap(b))
            with b.loop(line.narrowed(1, 0)) as i:
                b.assign(sums.at(i), combine(b, [load(b, sums, i - 1), read(b, [i])]))
        with b.loop(line) as i:
            update(b, "result", load(b, sums, Index(f"{b.size(line.symbol)} - {i}", line)))


def dead_branch(b: Builder) -> None:
    """A loop under conditions that contradict each other."""
    span = b.whole()
    with b.loop(span) as i, b.block(f"if ({i} > {b.size(span.symbol, 2)})"), b.nest(b.space(1)) as at:
        b.assign(target(b, at), formula(b, at))


def math_calls(b: Builder) -> None:
    """A call that holds up the arithmetic around it, or one whose argument is the same in each iteration."""
    with b.nest(b.space(b.pick((1, 2)))) as at:
        values = [formula(b, at) for _ in range(4)]
        if b.element.real:
            argument = Expr(b.size(b.whole().symbol)) if b.chance(0.5) else read(b, at)
            values.append(Expr(f"{b.pick(('log', 'cos', 'exp'))}({{}} / 8.0)", (argument,)))
        b.assign(target(b, at), Expr(f"({' / 3 + '.join(['{}'] * len(values))})", tuple(values)))


MOTIFS = {
    chain: 26, defensive_copies: 7, clear_and_accumulate: 4, slide: 1, flags: 5, scratch_row: 5, table: 3,
    workspace: 5, round_trips: 3, dead_branch: 2, math_calls: 5,
}
