"""Independent loops around bodies that only the lanes of a gang can vectorize."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

from ..builder import Builder
from ..spaces import Index, Range
from ..storage import existing, new_argument, new_block, new_indices
from ..syntax import Expr
from ..values import cheap, combine, condition, data_condition, divided, formula, load, read, target, update



def new_records(b: Builder, span: Range, fields: int) -> str:
    """An array from the caller that has so many elements for each index, and not one more."""
    return new_block(b, f"{fields} * (size_t)size.{span.symbol}")


def branch(b: Builder, at: list[Index], values: list[str], depth: int) -> None:
    with b.block("if ({})", condition(b, at)):
        body(b, at, values, depth - 1)
    if b.chance(0.5):
        with b.block("else"):
            body(b, at, values, depth - 1)


def ordered_sum(b: Builder, at: list[Index], values: list[str], depth: int) -> None:
    """Its trips may follow the lane's counter, and it may be left early."""
    span = at[0].range if b.chance(0.3) else b.whole()
    stop = (at[0], 0) if span is at[0].range else None
    with b.loop(span, stop=stop, down=b.chance(0.2), plain=True) as k:
        inner = [*at, k][-2:]
        update(b, b.pick(values), combine(b, [read(b, b.shuffled(inner)), read(b, [k])]))
        if b.chance(0.2):
            b.emit(f"if ({{}}) {b.pick(('break', 'continue'))};", condition(b, inner))
        if depth and b.chance(0.3):
            body(b, inner, values, depth - 1)


def iteration(b: Builder, at: list[Index], values: list[str], depth: int) -> None:
    """A loop that each lane leaves when its own value has become small."""
    value, count = b.pick(values), b.fresh("count")
    limit = "0.2" if b.element.real else "9"
    with b.block(f"for (int {count} = 0; {value} > {limit} && {count} < 7; {count}++)"):
        b.assign(value, Expr(f"{value} / 2"))
        if depth and b.chance(0.4):
            body(b, at, values, depth - 1)


def private_array(b: Builder, at: list[Index], values: list[str], _depth: int) -> None:
    name, k, length = b.fresh("own"), b.fresh("k"), b.pick((2, 3, 5))
    b.emit(f"{b.element.computed} {name}[{length}]; for (int {k} = 0; {k} < {length}; {k}++) {name}[{k}] = {{}} + {k}; "
           f"for (int {k} = 1; {k} < {length}; {k}++) {name}[{k}] += {name}[{k} - 1] * {{}}; "
           f"{b.pick(values)} += {name}[{b.pick((str(length - 1), f'{at[0]} % {length}', f'{values[0]} > 1'))}];",
           formula(b, at), cheap(b))


def risky(b: Builder, at: list[Index], values: list[str], _depth: int) -> None:
    """What an inactive lane must not do: a call that sets errno, or a division."""
    value, other = b.pick(values), b.scalar(read(b, at))
    if b.element.real:
        b.emit(f"if ({other} > -0.1) {value} += {b.pick(('sqrt', 'log', 'exp'))}({other} * {b.pick((1, 1, 900))});")
    else:
        b.emit(f"if ({other} % 4) {value} += {value} / ({other} % 4);")


def store(b: Builder, at: list[Index], values: list[str], _depth: int) -> None:
    b.assign(target(b, at), combine(b, [Expr(b.pick(values)), cheap(b)]))


def body(b: Builder, at: list[Index], values: list[str], depth: int) -> None:
    parts = [private_array, risky, store, *([branch, ordered_sum, ordered_sum, iteration] if depth else [])]
    for _ in range(b.pick((1, 1, 2))):
        b.pick(parts)(b, at, values, depth)


def divergent_body(b: Builder) -> None:
    """Branches, loops and private arrays, around a few values that each iteration has to itself."""
    with b.nest(b.space(b.pick((1, 1, 2)))) as at:
        values = [b.scalar(formula(b, at)) for _ in range(b.pick((1, 2)))]
        body(b, at, values, 2)
        b.pick((ordered_sum, iteration))(b, at, values, 1)
        b.assign(target(b, at), combine(b, [Expr(value) for value in values]))


def record_fields(b: Builder) -> None:
    """Some or all fields of records are read and written, forwards or backwards, beside an ordered sum."""
    span, fields = b.whole(), b.pick((2, 3, 4, 7))
    source, result = new_records(b, span, fields), new_records(b, span, fields)
    with b.loop(span, down=b.chance(0.3)) as i:
        values = [b.scalar(Expr(f"{source}[{fields} * {i} + {b.random.randrange(fields)}]")) for _ in range(2)]
        b.pick((ordered_sum, iteration))(b, [i], values, 0)
        with b.block("if ({})", condition(b, [i]) if b.chance(0.3) else Expr("1")):
            for field in b.shuffled(range(fields))[: b.pick((fields, fields, 1))]:
                b.assign(f"{b.pick((result, result, source))}[{fields} * {i} + {field}]", Expr(b.pick(values)))


def complex_products(b: Builder) -> None:
    """Some factors are infinite, so that the library computes their product again."""
    if not b.element.real:
        record_fields(b)
        return
    span, kind = b.whole(), f"{b.element.stored} _Complex"
    source, result = new_records(b, span, 2), new_records(b, span, 2)
    with b.loop(span) as i:
        x, y = b.fresh("x"), b.fresh("y")
        b.emit(f"{kind} {x} = (({kind} *){source})[{i}], {y} = {x}; "
               f"if (__real__ {x} > 0.9) __real__ {y} = INFINITY, __imag__ {y} = NAN; "
               f"(({kind} *){result})[{i}] {b.pick(('=', '+=', '*='))} {x} * {y};")


def callback(b: Builder) -> None:
    """A call through a pointer, which leads to a function that can be foreseen in two trials of three."""
    function = b.add_input(b.fresh("f"), "parameter", "double (*@)(double)", "pick_callback(size.seed)")
    with b.loop(b.whole()) as i:
        values = [b.scalar(cheap(b))]
        ordered_sum(b, [i], values, 0)
        value = f"{function}({values[0]})"
        b.assign(target(b, [i]), Expr(value if b.element.real else f"({value} > 0.9)"))


def hinted_loop(b: Builder) -> None:
    """A pragma on the inner loop of a nest that is worth reordering."""
    rows, columns = b.space(2)
    with b.loop(columns) as j:
        i = Index(b.fresh("i"), rows)
        hint = b.pick(("unroll_count(3)", "unroll(disable)", "interleave_count(2)"))
        with b.counting(f'_Pragma("clang loop {hint}") for (int {i} = 0; {i} < {b.size(rows.symbol)}; {i}++)', i):
            update(b, target(b, [j]), formula(b, [i, j]))


def nearest(b: Builder) -> None:
    """Each point searches for its least sum, whose place then picks what the point updates."""
    points, candidates = b.space(2)
    with b.loop(points) as i, b.block(f"if ({b.size(candidates.symbol)} > 0)"):
        place, least = b.fresh("place"), b.fresh("least")
        b.emit(f"{b.pick(('int', 'long', 'unsigned'))} {place} = 0; {b.element.computed} {least} = 99;")
        with b.loop(candidates) as j:
            total = b.scalar(cheap(b))
            with b.loop(b.whole()) as k:
                b.assign(total, combine(b, [read(b, [i, k]), read(b, [j, k])]), "+=")
            b.emit(f"if ({total} < {least}) {least} = {total}, {place} = {j};")
        if b.chance(0.5):
            update(b, target(b, [Index(place, candidates)]), Expr(least))
            return
        with b.loop(b.whole()) as k:
            update(b, target(b, [Index(place, candidates), k]), read(b, [i, k]))


def histogram(b: Builder) -> None:
    """Integer counters that a few bits of the data pick, at times read in the same loop."""
    space, counts = b.space(b.pick((1, 2))), b.fresh("counts")
    b.add_input(counts, "parameter", f"{b.element.stored} *@",
                f"new_array({counts.removeprefix('counts')}, {b.element.tag}, 40, 1)")
    with b.nest(space) as at:
        pick = b.pick(("& 15", "% 11", ">> 27", "& 31"))
        place = f"{counts}[{b.pick((0, 0, 8))} + ((uint32_t)({{}} {'> 0.2' if b.element.real else '* 2654435761u'}) {pick})]"
        b.emit(f"{place} += ({b.element.computed}){b.pick(('1', '1', str(at[0])))};", read(b, at))
        if b.chance(0.2):
            b.assign(target(b, at), Expr(f"{counts}[3]"))


def guarded_sums(b: Builder) -> None:
    """Sums under a condition, in variables and in memory, whose costly terms are independent."""
    sums = [b.scalar(cheap(b)) for _ in range(b.pick((1, 2, 3)))]
    with b.loop(b.whole()) as i:
        term = b.scalar(divided(b, formula(b, [i]), read(b, [i])))
        with b.block("if ({})", condition(b, [i]) if b.chance(0.8) else data_condition(b, Expr(sums[0]))):
            for total in sums:
                b.assign(total, combine(b, [Expr(term), read(b, [i])]), b.pick(("+=", "+=", "-=")))
            if b.chance(0.3):
                b.assign(target(b, [i]), Expr(b.pick((term, *sums))))
    with b.loop(b.whole()) as i:
        b.assign(target(b, [i]), combine(b, [Expr(total) for total in sums]))


def labelled_records(b: Builder) -> None:
    """Records of a small array and a number of another type, which is written while the arrays are read."""
    span, length, records, total = b.whole(), b.pick((2, 3, 8)), b.fresh("t"), b.fresh("v")
    size, kind = b.size(span.symbol), b.element.computed
    b.emit(f"struct {{{{ {kind} part[{length}]; short label; }}}} {records}[({size}) > 0 ? ({size}) + 1 : 1];", owner=records)
    each = f"for (int q = 0; q < {length}; q++)"
    with b.loop(span) as i:
        b.emit(f"{each} {records}[{i}].part[q] = {{}}; {records}[{i}].label = 1;", read(b, [i]))
    with b.loop(span) as i:
        b.emit(f"{kind} {total} = {records}[{i}].label;", owner=total)
        with b.loop(b.whole()) as k:
            b.emit(f"{each} {total} += {records}[{i}].part[q] * {{}};", read(b, [k]))
        b.emit(f"{records}[{i} + {b.pick((0, 0, 1))}].label = {total} > 1;")
    with b.loop(span) as i:
        b.assign(target(b, [i]), Expr(f"{records}[{i}].label"))


def record_steps(b: Builder) -> None:
    """Each record goes through many steps, in which its fields are updated in place."""
    span, fields = b.whole(), b.pick((2, 3, 5))
    records = new_records(b, span, fields)
    with b.loop(span) as i, b.loop(b.whole()) as step:
        for _ in range(b.pick((1, 2, 3))):
            to, source = (f"{records}[{fields} * {i} + {b.random.randrange(fields)}]" for _ in range(2))
            with b.block("if ({})", b.pick((condition(b, [step]), data_condition(b, Expr(source)), *[Expr("1")] * 4))):
                b.assign(to, divided(b, combine(b, [Expr(source), read(b, [step])]), Expr(to)))


def element_assembly(b: Builder) -> None:
    """Each element gathers from its nodes, at times only under a condition, and adds its results to them."""
    elements, nodes = b.whole(), b.whole().narrowed(0, -1)
    corners = [new_indices(b, elements, nodes) for _ in range(b.pick((1, 2, 3)))]
    with b.loop(elements) as e:
        places = [Index(f"{corner}[{e}]", nodes) for corner in corners]
        gathered = [read(b, [place]) for place in places]
        values = [b.scalar(value) for value in gathered[: b.pick((1, 3))]]
        for _ in range(b.pick((2, 2, 6, 70))):
            b.assign(b.pick(values), divided(b, Expr(b.pick(values)), b.pick(gathered)))
            if b.chance(0.5):
                b.assign(target(b, [e], reuse=0.9), Expr(b.pick(values)))
        with b.block("if ({})", condition(b, [e])):
            update(b, values[0], b.pick(gathered))
        for place in places:
            update(b, target(b, [place]), Expr(b.pick(values)))


def patches(b: Builder) -> None:
    """A nest that is worth reordering, whose bounds the loop around it takes from the data."""
    rows, columns = b.space(2)
    with b.loop(b.whole()) as patch:
        end, i = b.fresh("end"), Index(b.fresh("i"), rows)
        b.emit(f"int {end} = {b.size(rows.symbol)} - ({{}} ? 1 : 0);", condition(b, [patch]))
        with b.loop(columns) as j, b.counting(f"for (int {i} = 0; {i} < {end}; {i}++)", i):
            update(b, target(b, [i, j]), formula(b, [i, j]))


def line_solver(b: Builder) -> None:
    """Sweeps over all lines of a plane, in either order of loops, that pass a work array on. Some take their bounds
    from a second variable, which may be one less, and the first may leave an end of each line as it was."""
    lines, along = b.space(2)
    order = b.pick((1, -1))
    work, solved = new_argument(b, [lines, along][::order]), existing(b, [lines, along][::order])
    other = {span.symbol: b.add_input(b.fresh("bound"), "parameter", f"{b.size_type} @",
                                      f"(size.{span.symbol} - (size.{span.symbol} && size.seed % 4 == {place}))")
             for place, span in enumerate((lines, along))}

    def loop(span: Range, down: bool) -> AbstractContextManager[Index]:
        if down or span.high or b.chance(0.8):
            return b.loop(span, down=down)
        counter = Index(b.fresh("i"), span)
        return b.counting(f"for ({b.size_type} {counter} = {span.low}; {counter} < {other[span.symbol]}; {counter}++)",
                          counter)

    @contextmanager
    def sweep(span: Range, down: bool = False) -> Iterator[tuple[Index, Index]]:
        if b.chance(0.5):
            with loop(lines, False) as i, loop(span, down) as j:
                yield i, j
        else:
            with loop(span, down) as j, loop(lines, False) as i:
                yield i, j

    with b.loop(b.pick((Range("steps"), b.whole()))) as plane:
        with sweep(along.narrowed(b.pick((0, 0, 1)), 0)) as (i, j):
            b.assign(work.at(*[i, j][::order]), formula(b, [i, j][::order], read(b, [plane])))
        for back in (False, b.chance(0.5), True)[: b.pick((2, 3))]:
            with sweep(along.narrowed(int(not back), int(back)), back) as (i, j):
                here, before = [i, j][::order], [i, j + (1 if back else -1)][::order]
                if b.chance(0.5):
                    b.assign(work.at(*here), divided(b, load(b, work, *here), load(b, work, *before)))
                update(b, solved.at(*here), combine(b, [load(b, work, *before), load(b, solved, *before)]))


def own_lines(b: Builder) -> None:
    """Each iteration fills a work array but perhaps for its ends, and solves its own line in place with it."""
    lines, along = b.space(2)
    order = b.pick((1, -1))
    work, solved = new_argument(b, [along]), existing(b, [lines, along][::order])
    with b.loop(Range("steps")) if b.chance(0.4) else nullcontext(), b.loop(lines) as i:
        with b.loop(along.narrowed(b.pick((0, 1)), b.pick((0, 0, 1)))) as j:
            b.assign(work.at(j), formula(b, [i, j][::order]))
        for back in (False, True):
            with b.loop(along.narrowed(int(not back), int(back)), down=back) as j:
                before = j + (1 if back else -1)
                if b.chance(0.5):
                    update(b, work.at(j), load(b, work, before))
                value = divided(b, load(b, solved, *[i, before][::order]), load(b, work, before))
                with b.block("if ({})", condition(b, [j])) if b.odd() else nullcontext():
                    update(b, solved.at(*[i, j][::order]), value)


def several_sums(b: Builder) -> None:
    """Ordered sums in loops of their own. One may need an earlier one, or end at a variable that may be one less."""
    span = b.whole()
    other = b.add_input(b.fresh("bound"), "parameter", f"{b.size_type} @",
                        f"(size.{span.symbol} - (size.{span.symbol} && size.seed % 3 == 0))")
    totals: list[Expr] = []
    for _ in range(b.pick((2, 3, 4))):
        total, i = b.scalar(cheap(b)), Index(b.fresh("i"), span)
        bound = other if b.chance(0.3) else b.size(span.symbol)
        with b.counting(f"for ({b.size_type} {i} = 0; {i} < {bound}; {i}++)", i):
            terms = [read(b, [i], reuse=0.8), b.pick(totals) if totals and b.chance(0.3) else read(b, [i])]
            b.assign(total, combine(b, terms), "+=")
        totals.append(Expr(total))
    b.assign("result", combine(b, totals), "+=")


def normalized_rows(b: Builder) -> None:
    """Sums along a row, and then an update of that row by them. A sum may read the row before."""
    rows, columns = b.space(2)
    array = existing(b, [rows, columns])
    with b.loop(rows.narrowed(1, 0)) as i:
        totals: list[Expr] = []
        for _ in range(b.pick((1, 2))):
            total = b.scalar(cheap(b))
            with b.loop(columns) as j:
                b.assign(total, combine(b, [load(b, array, i - int(b.odd()), j), *totals]), "+=")
            totals.append(Expr(total))
        with b.loop(columns) as j:
            update(b, array.at(i, j) if b.chance(0.6) else target(b, [i, j]), formula(b, [i, j], *totals))


def last_residual(b: Builder) -> None:
    """Each step sums its changes anew, or adds to the sum so far. Only the last sum is needed, or every few steps'."""
    span, residual = b.whole(), b.scalar(cheap(b))
    with b.loop(b.whole()) as step:
        if b.chance(0.8):
            b.assign(residual, cheap(b))
        with b.loop(span) as i:
            change = Expr(b.scalar(divided(b, read(b, [i]), read(b, [i]))))
            update(b, target(b, [i]), change)
            with b.block("if ({})", Expr(f"{b.pick((i, 1))} < {step}" if b.chance(0.3) else "1")):
                b.assign(residual, change, "+=")
        if b.chance(0.5):
            with b.block(f"if ({step} % {b.pick((2, 3, 10))} == {b.pick((0, 1))})"):
                b.assign(target(b, [step]), Expr(residual))
    b.assign("result", Expr(residual), "+=")


MOTIFS = {
    last_residual: 2, several_sums: 2, normalized_rows: 2, line_solver: 2, own_lines: 2,
    labelled_records: 1, guarded_sums: 3, record_steps: 2, element_assembly: 2, patches: 2,
    divergent_body: 8, record_fields: 3, nearest: 2, histogram: 2, complex_products: 1, callback: 1, hinted_loop: 1,
}
