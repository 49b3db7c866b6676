"""Inner loops that follow an outer one, and values that loops repeat or carry along."""

from contextlib import ExitStack

from ..builder import Builder
from ..spaces import Index, Range, grouped
from ..storage import existing, new_block
from ..syntax import Expr
from ..values import cheap, combine, condition, divided, formula, load, read, target, update

FAILING_CALLS = ("cos({})", "exp({})", "exp({} * 720.0)", "log({})", "log(fabs({}) + 1)", "sin(sqrt({}))")


def length(b: Builder, span: Range) -> str:
    return f"(long){grouped(b.size(span.symbol))}"


def sliding_window(b: Builder) -> None:
    """Sums over the neighbours of each point, up to the ends or only where all of them exist."""
    space = b.space(b.pick((1, 1, 2)))
    radius = b.pick(("1", "2", "5", "9", f"((long){grouped(b.size('steps'))} + 1)"))
    with b.nest(space, reorder=0.1) as at:
        total = b.scalar(cheap(b))
        with ExitStack() as stack:
            near = []
            for index in at:
                k, n = b.fresh("k"), length(b, index.range)
                low, high = f"(long){index} - {radius}", f"(long){index} + {radius}"
                before, first, test, inside = b.pick((
                    (f"{low} >= 0 && {high} < {n}", low, f"{k} <= {high}", "1"),
                    ("1", low, f"{k} <= {high}", f"{k} >= 0 && {k} < {n}"),
                    ("1", f"{low} < 0 ? 0 : {low}", f"{k} <= {high} && {k} < {n}", "1"),
                    ("1", str(index), f"{k} < ({high} < {n} ? {high} : {n})", "1"),
                ))
                stack.enter_context(b.block(f"if ({before}) for (long {k} = {first}; {test}; {k}++) if ({inside})"))
                near.append(Index(k, index.range))
            weight = Expr(f"({b.element.computed})({near[-1]} - (long){at[-1]} + 20)")
            if b.element.real and b.chance(0.4):
                weight = Expr("exp({} / -16)", (weight,))
            update(b, b.pick((total, total, target(b, at))), combine(b, [read(b, near), weight]))
        b.assign(target(b, at), Expr(total))


def own_tiles(b: Builder) -> None:
    """The source cuts its loops into tiles, whose order may matter, and which may leave gaps or overlap."""
    space = b.space(b.pick((1, 2, 2, 3)))
    total, points = b.scalar(cheap(b)), []
    with ExitStack() as stack:
        for span in space:
            t, i, n, size = b.fresh("tile"), b.fresh("k"), length(b, span), b.pick((8, 16, 16, 32))
            width = size + b.pick((0, 0, 0, 0, 1, -1))
            stack.enter_context(b.block(f"for (long {t} = 0; {t} < {n}; {t} += {size})"))
            test = b.pick((f"{i} < {t} + {width} && {i} < {n}", f"{i} < ({t} + {width} < {n} ? {t} + {width} : {n})"))
            points.append((f"for (long {i} = {t}; {test}; {i}++)", Index(i, span)))
        for head, index in b.shuffled(points):
            stack.enter_context(b.counting(head, index))
        at = [index for _, index in points]
        value = formula(b, at[-2:], read(b, at[:2]))
        if b.chance(0.3):
            value = Expr(b.scalar(value))
        update(b, b.pick((total, target(b, at[::2]), target(b, at[:2]), target(b, at[:2]))), value)


def math_call(b: Builder, form: str, argument: Expr) -> Expr:
    call = Expr(form, (Expr("(double)({})", (argument,)),))
    return call if b.element.real else Expr("({} > 0.5)", (call,))


def repeated_calls(b: Builder) -> None:
    """Math calls that use only some of the counters. Some fail, and a condition may spare them."""
    with b.nest(b.space(b.pick((2, 2, 3)))) as at:
        calls = []
        for _ in range(b.pick((1, 2))):
            index = b.pick(at)
            argument = b.pick((read(b, [index]), Expr(f"({index} - 2.0) / 32")))
            call = math_call(b, b.pick(FAILING_CALLS), argument)
            calls.append(Expr(b.scalar(call)) if b.chance(0.3) else call)
        seldom = Expr("{} > 0.999" if b.element.real else "{} % 256 == 7", (read(b, at[-2:]),))
        with b.block("if ({})", b.pick((condition(b, at), seldom, Expr("1"), Expr("1")))):
            update(b, target(b, b.pick((at[:2], at[-2:], at[:1]))), formula(b, at[-2:], read(b, at[-2:]), *calls))


def running_values(b: Builder) -> None:
    """A variable takes a step in each iteration, between its uses. At times the step needs their results."""
    x, total = b.scalar(cheap(b)), b.scalar(cheap(b))
    with b.nest(b.space(b.pick((1, 1, 2))), reorder=0) as at:
        for part in b.shuffled(("step", "store", b.pick(("store", "sum", "step")))):
            with b.block("if ({})", condition(b, at) if b.chance(0.15) else Expr("1")):
                if part == "step":
                    update(b, x, b.pick((cheap(b), cheap(b), read(b, at))))
                elif part == "sum":
                    update(b, total, divided(b, cheap(b), Expr(x)))
                else:
                    b.assign(target(b, at), divided(b, formula(b, at), Expr(x)))


def common_calls(b: Builder) -> None:
    """One call is made again, in the iteration or in a later nest. Its argument may have changed, and others may fail."""
    space = b.space(b.pick((1, 1, 2)))
    form, arguments = b.pick(FAILING_CALLS), existing(b, space)
    for _ in range(b.pick((1, 2, 2))):
        with b.nest(space, reorder=0.05) as at:
            call = math_call(b, form, load(b, arguments, *at))
            for _ in range(b.pick((1, 2))):
                other = math_call(b, b.pick(FAILING_CALLS), read(b, at)) if b.chance(0.4) else cheap(b)
                with b.block("if ({})", condition(b, at) if b.chance(0.15) else Expr("1")):
                    update(b, target(b, at), combine(b, [call, other]))


def seldom_work(b: Builder) -> None:
    """Work under conditions that few or all iterations meet, and that it may change."""
    total = b.scalar(cheap(b))
    with b.nest(b.space(b.pick((1, 2, 2))), reorder=0) as at:
        value = Expr(b.scalar(formula(b, at)))
        first = b.pick((condition(b, at), Expr("{} > {}", (value, cheap(b))), Expr("{} != 77", (read(b, at),))))
        second = b.pick((Expr("1"), condition(b, at), Expr("{} < {}", (value, Expr(total)))))
        with b.block("if (({}) && ({}))", first, second):
            work = Expr(b.scalar(combine(b, [math_call(b, b.pick(FAILING_CALLS), value), read(b, at)])))
            for _ in range(b.pick((1, 2, 3))):
                update(b, b.pick((total, target(b, at[:1]), target(b, at[-1:]), target(b, at))), work)
        if b.chance(0.2):
            update(b, b.pick((total, target(b, at))), value)


def delay_line(b: Builder) -> None:
    """A filter that shifts its last samples, either way, before or after its sum. Some shifts are no delay."""
    samples, taps = b.space(2)
    line, count, k = new_block(b, f"size.{taps.symbol}"), f"(long)({b.size(taps.symbol)})", b.fresh("k")
    rises, is_late = b.chance(0.6), b.chance(0.3)
    to, source, entry = (k, f"{k} - 1", "0") if rises else (f"{k} - 1", k, f"{count} - 1")
    downward, upward = f"long {k} = {count} - 1; {k} > 0; {k}--", f"long {k} = 1; {k} < {count}; {k}++"
    shift = f"for ({downward if rises != b.chance(0.1) else upward}) {line}[{to}] = {line}[{source}];"
    if b.chance(0.3):
        shift = f"memmove({line} + {int(rises)}, {line} + {int(not rises)}, ({count} - 1) * sizeof *{line});"

    def take(i: Index, feedback: str) -> None:
        b.emit(shift)
        with b.block("if ({})", condition(b, [i]) if b.chance(0.1) else Expr("1")):
            b.assign(f"{line}[{entry}]", Expr(f"{feedback} / 64") if feedback and b.chance(0.2) else formula(b, [i]))

    with b.block(f"if ({count} > 0)"), b.loop(samples) as i:
        if not is_late:
            take(i, "")
        with b.block("if ({})", condition(b, [i]) if not is_late and b.chance(0.2) else Expr("1")):
            total = b.scalar(cheap(b))
            with b.loop(taps) as j:
                b.assign(total, Expr(f"{{}} * ({b.element.computed}){line}[{j}]", (read(b, [j], reuse=0),)), "+=")
            b.assign(target(b, [i], reuse=0), Expr(total))
            if is_late:
                take(i, total)


def resized(b: Builder) -> None:
    """Subscripts that divide by a size, and a quotient that only some data asks for."""
    space, source = b.space(2), b.space(2)
    with b.block(f"if ({' && '.join(f'{b.size(part.symbol)} > 0' for part in source)})"), b.nest(space) as at:
        scaled = [Index(f"({i} * ({b.size(part.symbol)}) / ({b.size(i.range.symbol)}))", part)
                  for i, part in zip(at, source)]
        value = formula(b, at, read(b, scaled, reuse=0.1))
        b.assign(target(b, at, reuse=0.1), value)
        if b.chance(0.4):
            with b.block(f"if (({{}}) && {at[1]} % 7)", condition(b, at)):
                b.assign(target(b, at), Expr(f"({b.element.computed})(1000 / ({at[1]} % 7))"), "+=")


def neighbour_walk(b: Builder, width: str) -> tuple[list[str], str, str]:
    """The heads of the loops over some neighbours, and their offsets in rows and columns."""
    k, table = b.fresh("k"), b.fresh("near")
    pairs = b.random.sample([(p, q) for p in (-2, -1, 0, 1) for q in (-1, 0, 1, 3)], b.pick((2, 4, 8)))
    head = f"for (int {k} = 0; {k} < {len(pairs)}; {k}++)"
    listed = ", ".join(f"{{{{{p}, {q}}}}}" for p, q in pairs)
    form = b.pick(("window", "window", "pairs", "records", "local", "lists", "lists"))
    if form == "window":
        return [f"for (int {k} = -1; {k} <= 1; {k}++)", f"for (int {k}_ = -1; {k}_ < {b.pick((2, 3))}; {k}_++)"], k, f"{k}_"
    if form == "pairs":
        b.emit(f"{b.pick(('static const', 'static', 'const', ''))} int {table}[][2] = {{{{{listed}}}}};")
        return [head], f"{table}[{k}][0]", f"{table}[{k}][1]"
    if form == "records":
        b.emit(f"static const struct {{{{ signed char p; long q; }}}} {table}[] = {{{{{listed}}}}};")
        return [f"for (__auto_type {k} = {table}; {k} != {table} + {len(pairs)}; {k}++)"], f"{k}->p", f"{k}->q"
    if form == "local":
        b.emit(f"long {table}[] = {{{{{', '.join(b.pick((str(q), f'{width} - 2')) for _, q in pairs)}}}}};")
        return [head], "0", f"{table}[{k}]"
    names = [b.add_input(f"{table}{axis}", "global",
                         f"{b.pick(('', 'static', 'const'))} int @[] = {{{', '.join(str(pair[axis]) for pair in pairs)}}}",
                         "(void)@") for axis in (0, 1)]
    return [head], f"{names[0]}[{k}]", f"{names[1]}[{k}]"


def tested_neighbours(b: Builder) -> None:
    """Each cell counts and sums those of its neighbours that lie inside the grid."""
    rows, columns = b.space(2)
    height, width = length(b, rows), length(b, columns)
    grid = new_block(b, f"(size_t)size.{rows.symbol} * size.{columns.symbol}")
    heads, down, across = neighbour_walk(b, width)
    with b.loop(rows) as i, b.loop(columns) as j:
        total, count, y, x = b.scalar(cheap(b)), b.fresh("count"), b.fresh("y"), b.fresh("x")
        b.emit(f"int {count} = 1;")
        with ExitStack() as stack:
            for head in heads:
                stack.enter_context(b.block(head))
            b.emit(f"long {y} = (long){i} + {down}, {x} = (long){j} + {across};")
            if b.chance(0.4):
                b.emit(f"if (!{down} && !{across}) continue;")
            b.emit(f"if ({y} < 0 || {y} >= {height} || {x} < 0 || {x} >= {width}) continue;")
            cell = f"({b.element.computed}){grid}[{y} * {width} + {x}]"
            with b.block(f"if ({b.pick(('1', '1', f'{cell} > 0'))})"):
                update(b, total, Expr(cell))
                b.emit(f"{count}++;")
        own = f"{grid}[(long){i} * {width} + {j}]"
        b.assign(target(b, [i, j]), Expr(b.pick((f"{total} / {count}", f"{count} == 3 ? {own} : {total}"))))


def cell_cases(b: Builder) -> None:
    """A cell's formula depends on its parity, or on its kind."""
    period, key = b.pick((2, 2, 2, 3, 4)), b.fresh("kind")
    with b.nest(b.space(2), reorder=0.1) as at:
        place = target(b, at)
        b.assign(f"int {key}", b.pick((Expr(f"{at[1]} % {period}"), Expr(f"({at[0]} + {at[1]}) % {period}"),
                                       Expr(f"{at[0]} % 2 * 2 + {at[1]} % 2"), Expr(f"({at[0]} | {at[1]}) & 1"),
                                       Expr("!!({}) + 2 * !!({})", (condition(b, at), condition(b, at))))))
        with b.block(f"switch ({key})"):
            for label in b.random.sample(["case 0", "case 1", "case 2", "default", "case 3"], b.pick((2, 3, 4, 5))):
                b.emit(f"{label}:;")
                b.assign(place, formula(b, at), b.pick(("=", "=", "=", "+=")))
                if b.chance(0.9):
                    b.emit("break;")


def own_past(b: Builder) -> None:
    """A table is updated from itself, at a distance that data gives for each item."""
    items, cells = b.space(2)
    size, gap, k = f"(4 * {length(b, cells)})", b.fresh("gap"), b.fresh("k")
    table, gaps = new_block(b, f"(size_t)size.{cells.symbol} * 4"), b.fresh("gaps")
    b.emit(f"int {gaps}[] = {{{{{', '.join(str(b.pick((0, 1, 3, 7, 15, 16, 17, 31, 32, 33, 70))) for _ in range(5))}}}}};")
    with b.loop(items) as i:
        b.emit(f"long {gap} = {gaps}[{i} % 5];")
        head, other = b.pick(((f"{k} = {gap}; {k} < {size}; {k}++", f"{k} - {gap}"),
                              (f"{k} = {size} - 1; {k} >= {gap}; {k}--", f"{k} - {gap}"),
                              (f"{k} = 0; {k} + {gap} < {size}; {k}++", f"{k} + {gap}")))
        own, far = (f"{table}[{k}]", f"{table}[{other}]")[::b.pick((1, 1, -1))]
        with b.block(f"for (long {head})"), b.block(f"if ({b.pick(('1', '1', f'{far} > {own}'))})"):
            b.assign(own, Expr(b.pick((f"{own} / 2 + {far} / 2", f"{far} / 2 + 1"))))


MOTIFS = {own_past: 2, cell_cases: 3, tested_neighbours: 4, resized: 2, delay_line: 3, sliding_window: 3, own_tiles: 3, repeated_calls: 4, running_values: 2,
          common_calls: 3, seldom_work: 3}
