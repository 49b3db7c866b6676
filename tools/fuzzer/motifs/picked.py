"""Elements that data picks within known bounds, and arrays whose shape or place takes some finding."""

from ..builder import Builder
from ..spaces import Range, grouped
from ..storage import new_block
from ..syntax import Expr
from ..values import cheap, combine, condition, formula, read, target, update


def sample(b: Builder) -> str:
    """A small int of either sign, from the value in `{}`."""
    return "(int)(fmin(fmax({}, -3), 3) * 40)" if b.element.real else "((int)(({}) & 255) - 60)"


def binned_samples(b: Builder) -> None:
    """A number that is clamped or tested, and then picks a counter or an entry of a table of just that length."""
    bins = b.whole()
    is_fixed = b.chance(0.4)
    count = "24" if is_fixed else f"((int){grouped(b.size(bins.symbol))} * {(scale := b.pick((1, 1, 20)))} + 1)"
    rows = b.pick((1, 1, 3))
    table = new_block(b, f"{rows} * " + ("24" if is_fixed else f"((size_t)size.{bins.symbol} * {scale} + 1)"))
    with b.nest(b.space(b.pick((1, 1, 2)))) as at:
        for row in range(b.pick((1, rows))):
            k = b.fresh("k")
            b.emit(f"int {k} = {sample(b)};", read(b, at))
            fix, test = b.pick((
                (f"if ({k} < 0) {k} = 0; if ({k} >= {count}) {k} = {count} - 1;", "1"),
                (f"{k} = {k} < 0 ? 0 : {k} > {count} - 1 ? {count} - 1 : {k};", "1"),
                (f"if ((unsigned){k} >= (unsigned){count}) {k} = 0;", "1"),
                (f"{k} = ({k} + 120) / 4;", f"{k} < {count}"),
                (f"{k} = (int)sqrt({k} + 120.0);", f"{k} < {count}"),
                ("", f"{k} >= 0 && {k} < {count}"), ("", f"(unsigned){k} < (unsigned){count}"),
                ("", f"!({k} < 0 || {count} <= {k})"),
            ))
            b.emit(fix)
            start = f"(int)({k} * 0.37) % {rows} * {count}" if b.chance(0.2) else f"{row * is_fixed} * 24"
            place = f"{table}[{start} + {k}]"
            with b.block(f"if ({test})"):
                if b.chance(0.45):
                    b.assign(target(b, at), combine(b, [Expr(f"({b.element.computed}){place}"), cheap(b)]))
                else:
                    b.assign(place, Expr(b.pick(("1", "1", f"({b.element.computed}){at[0]}"))), "+=")


def members(b: Builder) -> None:
    """Arrays at fixed places in one struct. At the larger sizes, those that lie close run into each other."""
    whole, gap = b.fresh("whole"), b.pick((40, 160, 160))
    rows, columns = b.space(2)
    b.emit(f"static struct {{{{ int count; {b.element.computed} all[160 * 160]; }}}} {whole};", owner=whole)
    b.emit(f"for (int q = 0; q < 160 * 160; q++) ((volatile {b.element.computed} *){whole}.all)[q] = q % 13;")
    width = b.pick((20, 155))

    def line(index: object) -> str:
        return f"{whole}.all[{2 + gap * b.pick((0, 1, 2))} + (long){index} + {b.pick((0, 0, -1, 1))}]"

    for _ in range(b.pick((1, 2))):
        with b.loop(rows) as i, b.loop(columns) as j:
            cell = f"{whole}.all[{3 * gap + 200} + (long){i} * {width} + {j}]"
            terms = [Expr(b.pick((line(i), line(j), line(j), cell))) for _ in range(b.pick((2, 3)))]
            update(b, b.pick((line(i), line(i), line(j), cell)), combine(b, terms))
    with b.loop(rows) as i:
        b.assign(target(b, [i]), combine(b, [Expr(line(i)), Expr(line(i)), Expr(f"{whole}.all[{3 * gap + 200} + {i}]")]))


def loads_in_cases(b: Builder) -> None:
    """Each case of a switch loads another element, and LLVM joins the loads after it."""
    span = b.whole().narrowed(1, 1)
    blocks = [new_block(b, f"(size_t)size.{span.symbol} + 1") for _ in range(2)]
    with b.loop(Range("steps")) if b.chance(0.3) else b.block(""), b.loop(span) as i:
        value = b.fresh("v")
        places = [f"{b.pick(blocks)}[(long){i} + {b.pick((-1, 0, 1))}]" for _ in range(b.pick((2, 3, 4)))]
        cases = " ".join(f"case {k}: {value} = {place}; break;" for k, place in enumerate(places[1:]))
        b.emit(f"{b.element.stored} {value}; switch ({sample(b)} & 3) {{{{ {cases} default: {value} = {places[0]}; }}}}",
               read(b, [i]))
        b.assign(b.pick((target(b, [i]), f"{blocks[0]}[{i}]")), formula(b, [i], Expr(f"({b.element.computed}){value}")))


def two_lengths(b: Builder) -> None:
    """A temporary is filled with rows of one length, and read with rows that are as long in most trials."""
    rows, columns = b.space(2)
    height, width = (f"(long){grouped(b.size(part.symbol))}" for part in (rows, columns))
    other = b.add_input(b.fresh("length"), "parameter", "long @", f"size.{columns.symbol} - (size.seed % 3 == 0)")
    name, k, fields = b.fresh("t"), b.fresh("k"), b.pick((1, 1, 2))
    b.emit(f"{b.element.computed} *{name} = calloc({fields} * {height} * {width} + 1, sizeof *{name});", owner=name)
    if b.chance(0.4):
        with b.block(f"for (long {k} = 0; {k} < {height} * {width}; {k}++)"):
            for field in range(fields):
                b.assign(f"{name}[{fields} * {k} + {field}]", cheap(b))
    with b.loop(rows.narrowed(b.pick((0, 1)), 0)) as i, b.loop(columns) as j:
        b.assign(f"{name}[{fields} * ({i} * {width} + {j}) + {fields - 1}]", formula(b, [i, j]), "+=")
    with b.loop(rows) as i, b.loop(columns.narrowed(0, 1)) as j:
        cells = [Expr(f"{name}[{fields} * ({i} * {other} + {j}) + {field}]") for field in range(fields)]
        b.assign(target(b, [i, j]), combine(b, cells))
    b.emit(f"free({name});", owner=name)


def off_diagonal(b: Builder) -> None:
    """Sums along rows that leave out the diagonal, or one side of it. The matrix may end before its last element."""
    span = b.whole()
    side = f"(long){grouped(b.size(span.symbol))}"
    test, spare = b.pick((("!=", 1), ("!=", 1), ("<", 1), (">", 1), ("<=", 0)))
    matrix = new_block(b, f"(size_t)size.{span.symbol} * size.{span.symbol} - {spare} * (size.{span.symbol} > 0)")
    with b.loop(span) as i:
        total = b.scalar(cheap(b))
        with b.loop(span) as j, b.block(f"if ((long){j} {test} (long){i})"):
            update(b, total, combine(b, [Expr(f"({b.element.computed}){matrix}[{i} * {side} + {j}]"), read(b, [j])]))
        b.assign(target(b, [i]), Expr(total))


def halved_planes(b: Builder) -> None:
    """Neighbours share the elements of a smaller array, and a short list is searched through a pointer."""
    rows, columns = b.space(2)
    by = b.pick((2, 2, 3, 4))
    plane = new_block(b, f"((size_t)size.{rows.symbol} + 1) * (size.{columns.symbol} / {by} + 1)")
    with b.loop(rows) as y, b.loop(columns) as x:
        shared = Expr(f"({b.element.computed}){plane}[(long){y} / 2 * ((long){grouped(b.size(columns.symbol))} / {by}) + {x} / {by}]")
        if b.chance(0.4):
            items, best = b.fresh("list"), b.fresh("best")
            b.emit(f"{b.element.computed} {items}[] = {{{{{{}}, {{}}, {{}}}}}}, *{best} = {items}; "
                   f"for ({b.element.computed} *q = {items} + 1; q != {items} + 3; q++) if (*{best} < *q) {best} = q;",
                   shared, read(b, [y, x]), cheap(b))
            shared = Expr(f"*{best}")
        with b.block("if ({})", condition(b, [y, x]) if b.chance(0.2) else Expr("1")):
            b.assign(target(b, [y, x]), formula(b, [y, x], shared))


def small_sort(b: Builder) -> None:
    """Each iteration sorts a few values in an array of its own, or in one that the last has left."""
    kind, count, items = b.element.computed, b.pick((3, 5, 9)), b.fresh("items")
    is_kept = b.chance(0.15)
    declaration = f"{kind} {items}[{count}]" + " = {{0}};" * is_kept + ";" * (not is_kept)
    with b.block(""):
        if is_kept:
            b.emit(declaration)
        with b.nest(b.space(b.pick((1, 2)))) as at:
            if not is_kept:
                b.emit(declaration)
            for place in range(is_kept, count):
                b.assign(f"{items}[{place}]", formula(b, at))
            test = b.pick(("<", ">", "<="))
            b.emit(b.pick((
                f"for (int k = 1; k < {count}; k++) {{{{ {kind} next = {items}[k]; int p = k; "
                f"while (p > 0 && next {test} {items}[p - 1]) {items}[p] = {items}[p - 1], p--; {items}[p] = next; }}}}",
                f"for (int k = 0; k < {b.pick((count, 2))}; k++) {{{{ int p = k; for (int q = k + 1; q < {count}; q++) "
                f"if ({items}[q] {test} {items}[p]) p = q; if ({b.pick(('1', 'p != k'))}) "
                f"{{{{ {kind} kept = {items}[k]; {items}[k] = {items}[p]; {items}[p] = kept; }}}} }}}}")))
            b.assign(target(b, at), combine(b, [Expr(f"{items}[{b.random.randrange(count)}]") for _ in range(2)]))


def bisection(b: Builder) -> None:
    """A search that halves a range of a table, which need not be sorted, and which may overlap the results."""
    keys, entries = b.space(2)
    table, count = new_block(b, f"size.{entries.symbol}"), b.size(entries.symbol)
    kind, low, high = b.pick(("int", "int", "long", "size_t", "unsigned")), b.fresh("low"), b.fresh("high")
    middle = b.pick((f"({low} + {high}) / 2", f"({low} + {high}) >> 1", f"{low} + ({high} - {low}) / 2"))
    with b.block(f"if ({count} > 0)"), b.loop(keys) as i:
        key = b.scalar(formula(b, [i]))
        start = f"{kind} {low} = 0, {high} = {count}"
        step = f"{{{{ {kind} middle = {middle}; if ({table}[middle] {b.pick(('<', '<=', '>'))} {key})"
        forms = [f"{start} - 1; while ({high} - {low} > 1) {step} {low} = middle; else {high} = middle; }}}}",
                 f"{start} - 1; while ({low} < {high}) {step} {low} = middle + 1; else {high} = middle; }}}}",
                 f"{start}; while ({high} > 1) {{{{ {kind} half = {high} / 2; "
                 f"{low} += ({table}[{low} + half] < {key}) * half; {high} -= half; }}}}",
                 f"{start} - 1; const {b.element.stored} *{low}_at = {table}; while ({high} > 0) {{{{ "
                 f"long half = {high} / 2; if ({low}_at[half] < {key}) {low}_at += half + 1, {high} -= half + 1; "
                 f"else {high} = half; }}}} {low} = {low}_at - {table};"]
        b.emit(b.pick(forms))
        found = [Expr(f"({b.element.computed}){each}") for each in (f"{table}[{low}]", low, high)]
        b.assign(f"{table}[{i} % {count}]" if b.chance(0.1) else target(b, [i]), combine(b, b.shuffled(found)[:2]))


MOTIFS = {small_sort: 2, bisection: 2, binned_samples: 3, members: 2, loads_in_cases: 1,
          two_lengths: 2, off_diagonal: 2, halved_planes: 1}
