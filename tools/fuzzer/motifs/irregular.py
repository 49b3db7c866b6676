"""What a polyhedral model must approximate: branches on data, early exits, indirection and side effects."""

from ..builder import Builder
from ..spaces import Index, Range, grouped
from ..storage import existing, new_argument, new_indices, new_temporary
from ..syntax import Expr
from ..values import cheap, combine, condition, data_condition, formula, load, read, target, update
from .chains import consume


def predicated(b: Builder) -> None:
    with b.nest(b.space(b.pick((1, 2))), reorder=0.5) as at:
        place = target(b, at)
        with b.block("if ({})", condition(b, at)):
            b.assign(place, formula(b, at))
        if b.chance(0.6):
            with b.block("else"):
                b.assign(place if b.chance(0.7) else target(b, at), formula(b, at))


def predicated_loops(b: Builder) -> None:
    """A branch around whole inner loops."""
    rows, columns = b.space(2)
    out = existing(b, [columns, rows], reuse=0.2)
    with b.loop(rows) as i:
        for head in (Expr("if ({})", (condition(b, [i]),)), Expr("else"))[: b.pick((1, 2))]:
            with b.block(head.form, *head.operands), b.loop(columns) as j:
                b.assign(out.at(j, i), formula(b, [j, i], read(b, [i]), read(b, [j])))


def skipped_rows(b: Builder) -> None:
    """Ordered sums along the rows or down the columns that pass one or two tests. A bad row may end them."""
    rows, columns = b.space(2)
    done = b.fresh("done")
    with b.block("", tail=f"{done}:;"), b.loop(rows) as i:
        if b.chance(0.4):
            leave = b.pick(("break;", f"goto {done};", f"observe({i}); goto {done};"))
            with b.block("if ({} < {})", read(b, [i]), Expr(b.pick(("-0.99", "-1000")))):
                b.emit(leave)
        test = b.pick((condition(b, [i]), Expr("{} && {}", (condition(b, [i]), condition(b, [i]))), Expr(f"{b.size(b.pick(b.symbols))} % 3")))
        with b.block("if ({})", test):
            total = b.scalar(cheap(b))
            with b.loop(columns) as j:
                update(b, total, formula(b, b.pick(([i, j], [i, j], [j, i]))))
            b.assign(target(b, [i]), Expr(total))


def set_then_tested(b: Builder) -> None:
    """Conditional writes of elements, all or most of which an earlier loop has written."""
    rows, columns = b.space(2)
    out = existing(b, [columns], reuse=0.2)
    with b.loop(columns.narrowed(b.pick((0, 0, 1)), 0)) as j:
        b.assign(out.at(j), formula(b, [j]))
    with b.nest([rows, columns], reorder=0.3) as (i, j):
        value = read(b, [i, j])
        with b.block("if ({})", b.pick((condition(b, [i, j]), Expr("{} > {}", (value, load(b, out, j)))))):
            b.assign(out.at(j), value)


def switch(b: Builder) -> None:
    with b.nest(b.space(b.pick((1, 2)))) as at:
        i = b.pick(at)
        selector = i.text if b.chance(0.5) else f"{new_indices(b, i.range, i.range)}[{i}]"
        with b.block(f"switch ({selector} % {b.pick((3, 4, 5))})"):
            for label in ("case 0:", "case 2:", "default:"):
                with b.block(label, tail="break;" if b.chance(0.8) else ""):
                    b.assign(target(b, at, reuse=0.6), formula(b, at))


def early_exit(b: Builder) -> None:
    leave = b.pick(("break;", "break;", "continue;", "continue;", "goto"))
    label = b.fresh("done")
    with b.block("", tail=f"{label}:;" if leave == "goto" else ""):
        with b.nest(b.space(b.pick((1, 2, 2))), reorder=0.4, plain=True) as at:
            if b.chance(0.5):
                b.assign(target(b, at), formula(b, at))
            rare = Expr("{} > 0.95" if b.element.real else "{} % 32 == 1", (read(b, at),))
            with b.block("if ({})", rare if b.chance(0.5) else condition(b, at)):
                b.emit(f"goto {label};" if leave == "goto" else leave)
            update(b, b.pick((target(b, at), "result")), formula(b, at))


def halving(b: Builder) -> None:
    """A while loop, whose length depends on the data, fills a temporary."""
    space = b.space(b.pick((1, 2)))
    steps = new_temporary(b, space)
    with b.filling(steps), b.nest(space, reorder=0.6) as at:
        value, count = b.scalar(read(b, at)), b.fresh("count")
        b.emit(f"int {count} = 0;")
        test = f"{value} > 0.1 && {value} < 1e9" if b.element.real else f"{value} > 9"
        with b.block(f"while ({test})", tail=f"{value} /= 2;"):
            b.emit(f"{count}++;")
        b.assign(steps.at(*at), Expr(b.pick((count, value))))
    consume(b, steps)


def search(b: Builder) -> None:
    """From each element, a scan to the first that fails a test."""
    span = b.whole()
    text = existing(b, [span])
    for _ in range(b.pick((1, 2))):
        with b.loop(span) as i:
            k = Index(b.fresh("k"), span)
            b.emit(f"int {k} = {i};")
            b.emit(f"while ({k} < {b.size(span.symbol)} && {{}}) {k}++;", data_condition(b, load(b, text, k)))
            b.assign(b.pick(("result", target(b, [i]))), Expr(f"({b.element.computed})({k} - {i})"), "+=")


def extremes(b: Builder) -> None:
    """A search for the least or the greatest, in each spelling, with its place and at times with other work."""
    best, place = b.scalar(cheap(b) if b.chance(0.6) else Expr("0")), b.scalar(Expr("0"))
    with b.nest(b.space(b.pick((1, 1, 2)))) as at:
        offered, test = b.scalar(formula(b, at) if b.chance(0.4) else read(b, at)), b.pick(("<", ">", "<=", ">="))
        if b.chance(0.2):
            with b.loop(b.whole()) as k:
                update(b, offered, read(b, [at[-1], k]))
        if b.chance(0.2):
            b.assign(target(b, at), Expr(b.pick((offered, offered, best))))
        with b.block("if ({})", condition(b, at)) if b.chance(0.25) else b.block(""):
            b.emit(b.pick((
                f"if ({offered} {test} {best}) {best} = {offered};",
                f"{best} = {best} {test} {offered} ? {best} : {offered};",
                f"if ({offered} {test} {best}) {best} = {offered}, {place} = {at[-1]};",
                f"if ({offered} {test} {best}) {place} = {place} / 2 + 1, {best} = {offered};",
            )))
    b.assign("result", combine(b, [Expr(best), Expr(place)]), "+=")


def queue(b: Builder) -> None:
    """Values that pass through a dense list, from one nest to another with the same condition or a stricter one."""
    span, values, pushed, taken = b.whole(), b.fresh("t"), b.fresh("k"), b.fresh("k")
    mask, size = b.fresh("t"), grouped(b.size(span.symbol))
    b.emit(f"{b.element.computed} {values}[{size} > 0 ? {size} : 1]; char {mask}[{size} > 0 ? {size} : 1];"
           f" long {pushed} = 0, {taken} = 0;", owner=values)
    each = f"for (long q = 0; q < {size}; q++)"
    with b.counting(each, Index("q", span)) as i:
        b.emit(f"{mask}[q] = {{}};", data_condition(b, read(b, [i])))
    with b.counting(each, Index("q", span)) as i:
        b.emit(f"if ({mask}[q]) {values}[{pushed}++] = {{}};", formula(b, [i]))
    if b.chance(0.2):
        b.emit(f"{each} {mask}[q] &= q % 3 != 0;")
    with b.counting(each, Index("q", span)) as i:
        b.emit(f"if ({mask}[q]{b.pick(('', '', '', ' && q % 2'))}) {target(b, [i])} = {values}[{taken}++];")


def either_way(b: Builder) -> None:
    """Each branch has its own store to one element, and so loads its row by itself."""
    with b.nest(b.space(2), reorder=0.6) as at:
        place = target(b, at)
        with b.block("if ({})", data_condition(b, read(b, at))):
            b.assign(place, formula(b, at))
        with b.block("else"):
            b.assign(place if b.chance(0.8) else target(b, at), cheap(b))


def sparse_product(b: Builder) -> None:
    """Compressed rows, some of them empty, and at times with starts that are out of order."""
    rows, entries, columns = b.whole(), b.whole().narrowed(0, -b.pick((0, 9))), b.whole().narrowed(0, -1)
    starts = new_indices(b, rows.narrowed(0, -1), entries.narrowed(0, -1), ascending=b.chance(0.85))
    column = new_indices(b, entries, columns)
    sums = new_temporary(b, [rows])
    with b.filling(sums), b.loop(rows) as i:
        total, name = b.scalar(Expr("0")), b.fresh("k")
        head = f"for (int {name} = {starts}[{i}]; {name} < {starts}[{i} + 1]; {name}++)"
        with b.counting(head, Index(name, entries)) as k:
            b.assign(total, Expr("{} * {}", (read(b, [k]), read(b, [Index(f"{column}[{k}]", columns)]))), "+=")
        b.assign(sums.at(i), Expr(total))
    for _ in range(b.pick((1, 2))):
        consume(b, sums)


def gather_and_scatter(b: Builder) -> None:
    entries, bins = b.whole(), b.whole().narrowed(0, -1)
    dense = b.space(b.pick((0, 1)))
    local = new_temporary(b, [bins, *dense], zeroed=True) if b.chance(0.3) else None
    first, second = (new_indices(b, entries, bins) for _ in range(2))
    with b.nest([entries, *dense], reorder=0.7) as (e, *rest):
        gathered = read(b, [Index(f"{first}[{e}]", bins), *rest])
        to = [Index(f"{second}[{e}]", bins) if local or b.chance(0.7) else e, *rest]
        place, value = local.at(*to) if local else target(b, to), combine(b, [gathered, read(b, [e])])
        if b.chance(0.7):
            update(b, place, value)
        else:
            b.assign(place, value)
    if local:
        consume(b, local)


def compaction(b: Builder) -> None:
    """A second counter that moves only when an element is kept."""
    span, kept = b.whole(), b.fresh("kept")
    b.emit(f"int {kept} = 0;")
    with b.loop(span) as i, b.block("if ({})", condition(b, [i]), tail=f"{kept}++;"):
        b.assign(target(b, [Index(kept, span)]), formula(b, [i]))
    b.assign("result", Expr(kept), "+=")


def math_with_errno(b: Builder) -> None:
    """Calls that fail for some elements, with one error or another. At times only errno shows that they ran."""
    space = b.space(b.pick((1, 2)))
    for _ in range(b.pick((1, 2))):
        call = b.pick(("sqrt({})", "sqrt({})", "sqrt({} + 0.99)", "log(fabs({}))", "exp({} * 720.0)", "pow({}, 1.4)"))
        out = new_temporary(b, space) if b.chance(0.4) else existing(b, space, reuse=0.1)
        with b.filling(out), b.nest(space) as at:
            value = Expr(call, (Expr("(double){}", (formula(b, at),)),))
            # A real that is out of an integer's range cannot be converted to it.
            b.assign(out.at(*at), value if b.element.real else Expr(f"({value} > 9)"))


def side_effects(b: Builder) -> None:
    """An opaque call, or an error exit that is never taken, within a nest."""
    with b.nest(b.space(b.pick((1, 2))), reorder=0.5) as at:
        i = b.pick(at)
        b.assign(target(b, at), formula(b, at))
        effect = b.pick(("call", "size", "data"))
        if effect == "call":
            b.emit("observe({});", read(b, at))
        elif effect == "size":
            b.emit(f"if ({b.size(i.range.symbol)} > 1000) abort();")
        else:
            b.emit(f"if ({new_indices(b, i.range, i.range)}[{i}] < 0) exit(1);")


def wrapping_counter(b: Builder) -> None:
    """A subscript of eight bits that wraps within the loop."""
    span, slot = b.whole(), b.fresh("k")
    ring = new_argument(b, [Range("steps", 0, 256)], flat=True)
    b.emit(f"unsigned char {slot} = {b.pick((200, 250, 255))};")
    with b.loop(span) as i:
        b.assign(ring.unchecked([slot]), combine(b, [read(b, [i]), cheap(b)]), b.pick(("=", "+=")))
        b.emit(f"{slot} += {b.pick((1, 1, 7, 64))};")


MOTIFS = {
    extremes: 3, queue: 1, either_way: 2, skipped_rows: 2, set_then_tested: 2,
    predicated: 4, predicated_loops: 3, switch: 2, early_exit: 3, halving: 3, search: 1, sparse_product: 3,
    gather_and_scatter: 4, compaction: 1, math_with_errno: 3, side_effects: 2, wrapping_counter: 1,
}
