"""Less common spellings of borders, searches and storage, and library calls between the items of a loop."""

from ..builder import Builder
from ..spaces import grouped
from ..storage import new_block
from ..syntax import Expr
from ..values import cheap, combine, condition, formula, read, target, update


def masked_wraps(b: Builder) -> None:
    """A periodic grid that wraps by a mask. In some trials its side is no power of two."""
    kind, y, x = b.pick(("int", "unsigned", "long", "size_t")), b.fresh("y"), b.fresh("x")
    grid, out = (new_block(b, "128 * 128") for _ in range(2))
    bits = b.add_input(b.fresh("bits"), "parameter", "int @", "size.seed % 7")
    by_bits = b.chance(0.5)
    side = f"(({kind})1 << {bits})" if by_bits else b.add_input(
        b.fresh("side"), "parameter", f"{kind} @", "(1 << size.seed % 7) + (size.seed % 5 == 0) * (size.seed % 4)")
    width = b.pick((side, side, f"({kind}){grouped(b.size(b.symbols[0]))} % 100"))
    join = b.pick(("|", "+"))

    def cell(array: str, row: str, column: str) -> str:
        return f"{array}[({row} << {bits}) {join} {column}]" if by_bits else f"{array}[{row} * {side} + {column}]"

    def moved(counter: str) -> str:
        return b.pick((counter, f"(({counter} + {b.pick((-2, -1, -1, 1, 1, 3, side + ' - 1'))}) & ({side} - 1))"))

    with b.block(f"for ({kind} {y} = 0; {y} < {side}; {y}++)"), b.block(f"for ({kind} {x} = 0; {x} < {width}; {x}++)"):
        terms = [Expr(f"({b.element.computed}){cell(grid, moved(y), moved(x))}") for _ in range(b.pick((2, 3, 4)))]
        b.assign(cell(b.pick((out, out, out, grid)), b.pick((y, y, moved(y))), x), combine(b, terms))


def edge_modes(b: Builder) -> None:
    """A filter whose treatment of the edge is chosen at run time."""
    span = b.whole()
    size = f"(long){grouped(b.size(span.symbol))}"
    line = new_block(b, f"(size_t)size.{span.symbol}")
    mode = b.add_input(b.fresh("mode"), "parameter", "int @", "size.seed % 4")
    reach = b.pick(("1", "2", b.add_input(b.fresh("reach"), "parameter", "int @", "size.seed % 3")))
    k, at = b.fresh("k"), b.fresh("at")
    with b.block(f"if ({size} > 3)"), b.loop(span) as i:
        total = b.scalar(cheap(b))
        with b.block(f"for (long {k} = -{reach}; {k} <= {reach}; {k}++)"):
            b.emit(f"long {at} = (long){i} + {k}; if ({at} < 0 || {at} >= {size}) {at} = "
                   f"{mode} == 0 ? ({at} < 0 ? 0 : {size} - 1) : {mode} == 1 ? ({at} < 0 ? -{at} : 2 * {size} - 2 - {at}) : "
                   f"{mode} == 2 ? ({at} + {size}) % {size} : -1;")
            with b.block(f"if ({at} >= 0)"):
                update(b, total, Expr(f"({b.element.computed}){line}[{at}]"))
        b.assign(target(b, [i]), Expr(total))


def ordered_calls(b: Builder) -> None:
    """Each row draws numbers or prints its sum."""
    rows, columns = b.space(2)
    with b.loop(rows) as i:
        total = b.scalar(cheap(b))
        for _ in range(b.pick((1, 1, 2))):
            with b.loop(columns) as j:
                update(b, total, formula(b, [i, j]))
            shown = f"isnan((double){total}) ? 1.0 : (double){total}"
            with b.block("if ({})", condition(b, [i]) if b.chance(0.3) else Expr("1")):
                b.emit(b.pick((f"{total} += rand() % 8;", f"{total} += lrand48() & 3;", "(void)random();",
                               f'printf("%a\\n", {shown});', f'fprintf(stdout, "%d %a\\n", rand() % 9, {shown});',
                               f'if ({total} > 1) puts("over");', f"putchar('a' + ({total} > 1));",
                               f'printf({total} > 1 ? "+" : "-");')))
        b.assign(target(b, [i]), formula(b, [i], Expr(total)))


def searched_places(b: Builder) -> None:
    """A search keeps only the place of its best element, as a subscript or a pointer."""
    rows, columns = b.space(2)
    kind, count = b.element.stored, f"(long){grouped(b.size(columns.symbol))}"
    items, best, k = b.fresh("items"), b.fresh("best"), b.fresh("k")
    matrix = new_block(b, f"(size_t)size.{rows.symbol} * size.{columns.symbol}") if b.chance(0.5) else ""
    test = b.pick(("{} < {}", "{} > {}", "{} <= {}", "!({} < {})"))
    with b.block(f"if ({count} > 0)"):
        if not matrix:
            b.emit(f"{kind} *{items} = calloc({count}, sizeof *{items});", owner=items)
        with b.loop(rows) as i:
            if matrix:
                b.emit(f"{kind} *{items} = {matrix} + {i} * {count};", owner=items)
            else:
                with b.loop(columns) as j:
                    b.assign(f"{items}[{j}]", formula(b, [i, j]))
            if b.chance(0.4):
                b.emit(f"{kind} *{best} = {items}; for ({kind} *{k} = {items}; ++{k} != {items} + {count};) "
                       f"if ({test.format('*' + k, '*' + best)}) {best} = {k};")
                place, value = f"({best} - {items})", f"*{best}"
            else:
                start = b.pick(("0", "0", f"{count} - 1", f"(long){i} % {count}"))
                change = f"{items}[{k}] /= 2;" if b.chance(0.1) else ""
                b.emit(f"{b.pick(('int', 'long', 'unsigned char', 'size_t'))} {best} = {start}; "
                       f"for (long {k} = {b.pick((0, 1))}; {k} < {count}; {k}++) {{{{ "
                       f"if ({test.format(f'{items}[{k}]', f'{items}[{best}]')}) {best} = {k}; {change} }}}}")
                place, value = best, f"{items}[{best}]"
            if b.chance(0.3):
                with b.loop(columns) as j:
                    update(b, b.pick((target(b, [i, j]), f"{items}[{j}]")), Expr(f"({b.element.computed}){value}"))
            results = b.shuffled([Expr(f"({b.element.computed}){each}") for each in (place, value)])
            b.assign(target(b, [i]), combine(b, results[: b.pick((1, 2))]))
        if not matrix:
            b.emit(f"free({items});", owner=items)


def deep_tables(b: Builder) -> None:
    """A temporary behind a table of tables, or in a few planes."""
    name, z, y, kind = b.fresh("t"), b.fresh("z"), b.fresh("y"), b.element.stored
    rows, columns = b.space(2)
    height, width = (f"(long){grouped(b.size(part.symbol))}" for part in (rows, columns))
    is_local = b.chance(0.3)
    depth = "3" if is_local else b.add_input(b.fresh("depth"), "parameter", "int @", "size.seed % 4 + 1")
    planes, lines = f"for (int {z} = 0; {z} < {depth}; {z}++)", f"for (long {y} = 0; {y} < {height}; {y}++)"
    if is_local:
        b.emit(f"{kind} *{name}[3]; {planes} {name}[{z}] = calloc({height} * {width}, sizeof({kind}));", owner=name)
    else:
        b.emit(f"{kind} ***{name} = malloc({depth} * sizeof *{name}); {planes} {{{{ "
               f"{name}[{z}] = malloc({height} * sizeof **{name}); "
               f"{lines} {name}[{z}][{y}] = calloc({width}, sizeof({kind})); }}}}", owner=name)

    def cell(plane: str, row: object, column: object) -> str:
        return f"{name}[{plane}][{row} * {width} + {column}]" if is_local else f"{name}[{plane}][{row}][{column}]"

    with b.block(planes), b.nest([rows, columns]) as (i, j):
        b.assign(cell(z, i, j), combine(b, [read(b, [i, j]), Expr(f"({b.element.computed}){z}")]))
    if b.chance(0.15):
        b.emit(f"{{{{ void *first = {name}[0]; {name}[0] = {name}[{depth} - 1]; {name}[{depth} - 1] = first; }}}}")
    with b.block(planes), b.nest([rows.narrowed(1, 0), columns]) as (i, j):
        terms = [cell(z, i, j), cell(b.pick((z, "0", f"{depth} - 1 - {z}")), f"({i} - 1)", j)]
        update(b, target(b, [i, j]), combine(b, [Expr(f"({b.element.computed}){term}") for term in terms]))
    inner = "" if is_local else f"{lines} free({name}[{z}][{y}]);"
    b.emit(f"{planes} {{{{ {inner} free({name}[{z}]); }}}} {'' if is_local else f'free({name});'}", owner=name)


def constructed(b: Builder) -> None:
    """A temporary from a constructor that can fail, and does in some trials."""
    name = b.fresh("image")
    rows, columns = b.space(2)
    height, width = (f"(long){grouped(b.size(part.symbol))}" for part in (rows, columns))
    spare = b.pick(("0", b.add_input(b.fresh("spare"), "parameter", "long @", "size.seed % 5 ? 0 : -9999")))
    b.emit(f"struct image *{name} = new_image({height} + {spare}, {width});", owner=name)
    with b.block(f"if ({name})"):
        with b.nest([rows, columns]) as (i, j):
            b.assign(f"{name}->cells[{i} * {name}->width + {j}]", Expr("({}) > 0", (formula(b, [i, j]),)))
        with b.nest([rows.narrowed(1, 0), columns]) as (i, j):
            cells = [Expr(f"({b.element.computed}){name}->cells[({i} - {up}) * {name}->width + {j}]") for up in (0, 1)]
            b.assign(target(b, [i, j]), combine(b, cells))
    b.emit(f"delete_image({name});", owner=name)


def headed_block(b: Builder) -> None:
    """A temporary that begins at a rounded address, or after fields that hold its sizes."""
    raw, name, kind = b.fresh("raw"), b.fresh("t"), b.element.stored
    rows, columns = b.space(2)
    height, width = (f"(long){grouped(b.size(part.symbol))}" for part in (rows, columns))
    alignment, field = b.pick((8, 32, 64, 256)), b.pick(("int", "long"))
    fields = f"(({field} *){name})"
    b.emit(f"char *{raw} = calloc({height} * {width} * sizeof({kind}) + {alignment + 16}, 1);", owner=raw)
    start = b.pick((f"{raw} + 16", f"(((size_t){raw} + {alignment + 15}) & ~(size_t){alignment - 1})",
                    f"{raw} + 16 + (-(size_t){raw} & {alignment - 1})"))
    b.emit(f"{kind} *{name} = {b.pick((f'{raw} ? ({kind} *)({start}) : NULL', f'({kind} *)({start})'))};", owner=name)
    keeps_block = b.chance(0.4)
    if keeps_block:
        b.emit(f"((void **){name})[-1] = {raw};", owner=raw)
    elif b.chance(0.7):
        b.emit(f"{fields}[-2] = {width};", owner=name)
        width = f"{fields}[-2]"
    with b.nest([rows, columns]) as (i, j):
        b.assign(f"{name}[{i} * {width} + {j}]", formula(b, [i, j]))
    if b.chance(0.15):
        b.emit(f"observe((size_t){name} % 8);")
    with b.nest([rows.narrowed(1, 0), columns]) as (i, j):
        cells = [Expr(f"({b.element.computed}){name}[({i} - {up}) * {width} + {j}]") for up in (0, 1)]
        b.assign(target(b, [i, j]), combine(b, cells))
    b.emit(f"free({f'((void **){name})[-1]' if keeps_block else raw});", owner=raw)


def known_callback(b: Builder) -> None:
    """A loop hands a known function to a routine that takes any."""
    with b.loop(b.whole()) as i:
        steps = b.pick(("3", f"(int){grouped(b.size(b.pick(b.symbols)))}"))
        value = Expr(f"iterate({b.pick(('shrunk', 'noted'))}, {steps}, {{}})", (read(b, [i]),))
        b.assign(target(b, [i]), value if b.element.real else Expr("({} > 0.4)", (value,)))


def roots_then_update(b: Builder) -> None:
    """Fluxes take roots of cells that a later loop updates. A negative cell may end the call."""
    span = b.whole()
    cells, flux = new_block(b, f"(size_t)size.{span.symbol} + 1"), b.fresh("flux")
    b.emit(f"double *{flux} = calloc({b.size(span.symbol)} + 1, sizeof *{flux});", owner=flux)
    limit = b.pick(("-0.99", "-2"))
    with b.loop(span) as i:
        if b.chance(0.5):
            b.emit(f"if ({cells}[{i}] < {limit}) leave_trial();")
        b.emit(f"{flux}[{i}] = sqrt({cells}[{i}] + {b.pick((0.9, 2))}) - {cells}[{i} + 1];")
        if b.chance(0.15):
            b.emit(f"{cells}[{i} + {b.pick((0, 1))}] /= 2;")
    with b.loop(span.narrowed(1, 0)) as i:
        b.emit(f"{cells}[{i}] += {flux}[{i}] > {flux}[{i} - 1];")
    b.emit(f"free({flux});", owner=flux)


MOTIFS = {masked_wraps: 2, edge_modes: 1, ordered_calls: 2, searched_places: 2, deep_tables: 1, constructed: 1,
          headed_block: 1, known_callback: 1, roots_then_update: 1}
