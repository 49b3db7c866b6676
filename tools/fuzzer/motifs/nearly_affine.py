"""Subscripts that are affine on most of their domain, and allocations that are more than one array."""

from collections.abc import Callable

from ..builder import Builder
from ..spaces import Array, Index, Range, grouped
from ..storage import existing, new_argument, new_block, new_temporary
from ..syntax import Expr, Statement
from ..values import cheap, combine, data_condition, formula, load, read, target, update


def bent(b: Builder, index: Index) -> Index:
    """A neighbour of a counter over a whole range, which wraps around or stops at the ends."""
    i, n, far = index.text, grouped(b.size(index.range.symbol)), b.pick((1, 1, 2, 3))
    shift = grouped(b.size(b.pick((*b.symbols, "steps"))))
    forms = [f"({i} + {far}) % {n}", f"({i} + {n} - 1) % {n}", f"({i} + {far} * {n} - {far}) % {n}",
             f"({i} + {shift}) % {n}", f"({i} == 0 ? {n} - 1 : {i} - 1)", f"({i} + 1 == {n} ? 0 : {i} + 1)",
             f"({i} - ({i} > 0))", f"({i} + ({i} + 1 < {n}))", f"({i} + {far} < {n} ? {i} + {far} : {n} - 1)", i]
    if b.signed:
        forms += [f"(({i} - {far}) % {n} + {n}) % {n}", f"(({i} - {shift}) % {n} + {n}) % {n}"]
        # As flang spells MODULO.
        forms.append(f"(({i} - {far}) % {n} + ((({i} - {far}) % {n} != 0) & ((({i} - {far}) ^ {n}) < 0) ? {n} : 0))")
    return Index(b.pick(forms), index.range)


def periodic(b: Builder) -> None:
    space = b.space(b.pick((1, 2, 2)))
    source = existing(b, space)
    with b.nest(space) as at:
        values = [load(b, source, *(bent(b, index) for index in at)) for _ in range(b.pick((1, 2, 4)))]
        b.assign(target(b, [bent(b, index) for index in at] if b.chance(0.15) else at), combine(b, values))


def periodic_stages(b: Builder) -> None:
    """A temporary is computed from a periodic grid, and the grid then from that. At times its rows depend on each other."""
    space = b.space(b.pick((2, 2, 3)))
    grid, stage = existing(b, space), new_temporary(b, space)

    def near(array: Array, at: list[Index]) -> Expr:
        return load(b, array, *(bent(b, index) if b.chance(0.3 if d else 0.8) else index for d, index in enumerate(at)))

    with b.loop(Range("steps")) if b.chance(0.3) else b.block(""):
        with b.filling(stage), b.nest(space, reorder=0, plain=True) as at:
            b.assign(stage.at(*at), combine(b, [near(grid, at), near(grid, at)]))
            if b.chance(0.15):
                update(b, target(b, at[1:]), load(b, stage, *at))
        with b.nest(space, reorder=0) as at:
            value = combine(b, [b.pick((near(stage, at), load(b, stage, *at))) for _ in range(2)])
            if b.chance(0.3):
                value = Expr(b.scalar(value))
                with b.loop(b.whole()) as k:
                    update(b, str(value), read(b, [k]))
            update(b, b.pick((grid.at(*at), target(b, at))), value)


def flat_neighbour(b: Builder, cell: str, index: Index, stride: str) -> str:
    i, n = index.text, grouped(b.size(index.range.symbol))
    test, usual, edge = b.pick((
        (f"{i} == 0", f"{cell} - {stride}", b.pick((cell, f"{cell} + ({n} - 1) * {stride}"))),
        (f"{i} + 1 == {n}", f"{cell} + {stride}", b.pick((cell, f"{cell} - ({n} - 1) * {stride}"))),
    ))
    name = b.fresh("k")
    if b.chance(0.6):
        b.emit(f"long {name} = {test} ? {edge} : {usual};")
    else:
        b.emit(f"{b.size_type} {name}; if ({test}) {name} = {edge}; else {name} = {usual};")
    return name


def flat_clamps(b: Builder) -> None:
    """The neighbours of a cell are chosen as offsets from its flat index."""
    space = b.space(b.pick((2, 2, 3)))
    source = new_argument(b, space, flat=True)
    strides = [" * ".join(map(grouped, source.extents[d + 1:])) or "1" for d in range(len(space))]
    with b.nest(space, reorder=0.1) as at:
        cell = b.fresh("k")
        b.emit(f"{b.size_type} {cell} = {' + '.join(f'{i} * {stride}' for i, stride in zip(at, strides))};")
        places = [flat_neighbour(b, cell, *b.pick(list(zip(at, strides)))) for _ in range(b.pick((1, 3, 4)))]
        value = combine(b, [Expr(f"({b.element.computed}){source.name}[{place}]") for place in places])
        b.assign(source.at(*at) if b.chance(0.2) else target(b, at), value)


def recycled(b: Builder) -> None:
    """A counter that is divided by another size, or by a constant."""
    span, short = b.whole().narrowed(b.pick((0, 0, 3)), 0), b.whole().narrowed(0, -1)
    length = grouped(b.size(short.symbol, 1))
    if b.chance(0.25):
        short, length = Range("steps", 0, 20), b.pick(("16", "19"))
    for _ in range(b.pick((1, 1, 2))):
        with b.loop(span, plain=True) as i:
            rest, whole = Index(f"({b.pick((i, i, i + 1, i + 5))}) % {length}", short), f"{i} / {length}"
            values = [read(b, [rest]), read(b, [i])]
            if b.chance(0.4):
                of_row = read(b, [Index(whole, Range(span.symbol))])
                values.append(b.pick((of_row, Expr(f"({b.element.computed})({whole})"))))
            if b.chance(0.2):
                b.emit(f"if ({b.pick((f'{rest} == 1', f'{i} % 5 == 0', f'{whole} > 1'))}) continue;")
            if b.chance(0.3):
                update(b, b.pick(("result", target(b, [rest]))), combine(b, values))
            else:
                b.assign(target(b, [i]), combine(b, values))


def flat_grid(b: Builder) -> None:
    """One loop over all cells, which finds each cell's row and column."""
    rows, columns = b.space(2)
    height, width = (grouped(b.size(part.symbol)) for part in (rows, columns))
    k, source = b.fresh("k"), existing(b, [rows, columns])
    with b.block(f"for ({b.size_type} {k} = 0; {k} < {height} * {width}; {k}++)"):
        y, x = Index(b.fresh("y"), rows), Index(b.fresh("x"), columns)
        b.emit(f"{b.size_type} {y} = {k} / {width}, {x} = {b.pick((f'{k} % {width}', f'{k} - {y} * {width}'))};")
        values = [load(b, source, bent(b, y), bent(b, x)), read(b, [b.pick((y, x))])]
        with b.block(f"if ({x} > 0 && {y} + 1 < {height})" if b.chance(0.3) else ""):
            b.assign(target(b, [y, x]), combine(b, values))


def flat_volume(b: Builder) -> None:
    space = b.space(3)
    depth, height, width = (grouped(b.size(part.symbol)) for part in space)
    k, source = b.fresh("k"), existing(b, space)
    with b.block(f"for ({b.size_type} {k} = 0; {k} < {depth} * {height} * {width}; {k}++)"):
        row = b.pick((f"{k} / {width} % {height}", f"{k} % ({width} * {height}) / {width}"))
        plane = b.pick((f"{k} / {width} / {height}", f"{k} / ({width} * {height})"))
        at = [Index(f"({text})", part) for text, part in zip((plane, row, f"{k} % {width}"), space)]
        b.assign(target(b, at), formula(b, at, load(b, source, *(bent(b, index) for index in at))))


def wrapped_by_hand(b: Builder) -> None:
    """A column that returns to 0 at the end of a row, or a little sooner, and a count of the rows."""
    span, short = b.whole(), b.whole().narrowed(0, -2)
    x, y, kind = Index(b.fresh("x"), short), b.fresh("y"), b.pick((b.size_type, "int", "unsigned char"))
    length, last = grouped(b.size(short.symbol, 2)), grouped(b.size(short.symbol, 1))
    step = b.pick((f"if (++{x} == {length}) {x} = 0, {y}++;", f"{x} = ({x} + 1) % {length};",
                   f"if ({x} == {last}) {x} = 0, {y}++; else {x}++;", f"{x}++; if ({x} > {last}) {x} = 0, {y} += 2;",
                   f"{x} += 2; if ({x} >= {length}) {x} = 0, {y}++;", f"{x} = {x} + 1 < {last} ? {x} + 1 : 0;"))
    b.emit(f"{kind} {x} = {b.pick((0, 0, 0, 1))}, {y} = 0;")
    i = Index(b.fresh("i"), span)
    with b.counting(f"for ({b.size_type} {i} = 0; {i} < {b.size(span.symbol)}; {i}++)", i, tail=step):
        b.assign(target(b, [i]), combine(b, [read(b, [x]), read(b, [i]), Expr(f"({b.element.computed}){y}")]))
    b.assign("result", Expr(b.pick(("0", "0", x.text, y))), "+=")


def own_neighbours(b: Builder, span: Range) -> Callable[[Index], Index]:
    """A table that the kernel fills itself, and at times changes again."""
    name, n = b.fresh("t"), grouped(b.size(span.symbol))
    i, statements = Index(b.fresh("i"), span), b.scopes[-1].statements
    each = f"for ({b.size_type} {i} = 0; {i} < {n}; {i}++) {name}[{i}] ="
    fill = b.pick((f"{each} {i} + 1; if ({n}) {name}[{n} - 1] = {b.pick(('0', f'{n} - 1'))};", f"{each} {bent(b, i)};"))
    statements.append(Statement(Expr(f"int *{name} = calloc({n} + 1, sizeof(int)); {fill}"), owner=name))
    b.emit(b.pick(("", "", f"if ({n} > 4) {name}[{n} / 2] = 1;", f"if ({n} > 9) memset({name}, 0, 12);")), owner=name)
    b.scopes[-1].cleanup.append(Statement(Expr(f"free({name});"), owner=name))
    return lambda index: Index(f"{name}[{index}]", span)


def new_neighbours(b: Builder, span: Range) -> Callable[[Index], Index]:
    if b.chance(0.25):
        return own_neighbours(b, span)
    value = f"new_neighbours({len(b.inputs)}, size.{span.symbol}, {b.pick((-2, -1, -1, 0, 1, 1))})"
    kind = b.pick(("int", "int", "unsigned"))
    place = "field" if "field" in b.layouts else "parameter"
    name = b.add_input(b.fresh("x"), place, f"const {kind} *@", f"({kind} *){value}")
    return lambda index: Index(f"{name}[{index}]", span)


def neighbour_tables(b: Builder) -> None:
    space = b.space(2)
    source = existing(b, space)
    above, left, right = new_neighbours(b, space[0]), new_neighbours(b, space[1]), new_neighbours(b, space[1])
    for _ in range(b.pick((1, 2))):
        with b.nest(space, reorder=0.05) as (y, x):
            places = b.shuffled([(above(y), x), (y, left(x)), (y, right(x)), (y, left(right(x)))])
            values = [load(b, source, *at) for at in places[:3]]
            with b.block("if ({})", data_condition(b, read(b, [y, x]))) if b.chance(0.15) else b.block(""):
                b.assign(target(b, [y, left(x) if b.chance(0.15) else x]), formula(b, [y, x], *values))


def upwind(b: Builder) -> None:
    """Data picks among neighbours."""
    space = b.space(b.pick((1, 2)))
    source = existing(b, space)
    with b.nest([part.narrowed(1, 2) for part in space], reorder=0.1) as at:
        d, test = b.pick((-1, -1, 0)), data_condition(b, read(b, at))
        near, far = (Index(b.fresh("k"), space[d]) for _ in range(2))
        i, kind = at[d], b.pick(b.counter_types)
        b.emit(f"{kind} {near}, {far};")
        b.emit(b.pick((f"if ({{0}}) {near} = {i}, {far} = {i} - 1; else {near} = {i} + 1, {far} = {i} + 2;",
                       f"{near} = {i} + ({{0}}); {far} = {{0}} ? {i} + 2 : {near};",
                       f"{near} = {i} - ({{0}} ? 1 : 0); {far} = {i} > 2 ? {near} : {i} + 1;")), test)
        places = [[pick if index is i else index for index in at] for pick in (near, far)]
        if b.chance(0.3):
            b.assign(target(b, at, reuse=0.8), formula(b, at))
        values = [load(b, source, *place) for place in places]
        b.assign(target(b, places[0] if b.chance(0.15) else at), formula(b, at, *values))


def bent_upwind(b: Builder) -> None:
    """Data picks among neighbours that wrap around or stop at the ends."""
    space = b.space(b.pick((1, 2)))
    source = existing(b, space)
    with b.nest(space, reorder=0.1) as at:
        d, k = b.pick((-1, -1, 0)), b.fresh("k")
        one, other = bent(b, at[d]), bent(b, at[d])
        b.emit(f"{b.size_type} {k}; " + b.pick((f"{k} = {{}} ? {one} : {other};", f"if ({{}}) {k} = {one}; else {k} = {other};")),
               data_condition(b, read(b, at)))
        if b.chance(0.3):
            b.assign(target(b, at, reuse=0.8), formula(b, at))
        place = [Index(k, space[d]) if index is at[d] else index for index in at]
        b.assign(target(b, at), formula(b, at, load(b, source, *place)))


def lattice(b: Builder) -> None:
    """Records that stream to their neighbours by a table of directions, and are then mixed under a condition."""
    span, fields, kind = b.whole(), b.pick((5, 9)), b.element.computed
    record = Range("steps", 0, fields)
    cells, mixed, table = new_argument(b, [span, record], flat=True), b.fresh("t"), b.fresh("x")
    n, each = grouped(b.size(span.symbol)), f"for (int q = 0; q < {fields}; q++)"
    turns = ", ".join(map(str, b.shuffled(range(fields))))

    def field(cell: str, q: str) -> str:
        return f"{cells.name}[({cell}) * {fields} + {q}]"

    b.emit(f"static const int {table}[] = {{{{{turns}}}}}; {kind} {mixed}[{fields}] = {{{{0}}}};", owner=mixed)
    out = new_argument(b, [span, record], flat=True).name if b.chance(0.6) else cells.name
    with b.loop(span) as i, b.block("if ({})", data_condition(b, read(b, [i]))) if b.chance(0.6) else b.block(""):
        source = b.pick((i.text, f"({i} + {table}[q] % 2) % {n}"))
        b.emit(f"{each} if (q || {b.pick(('1', '1', f'{i} % 2'))}) {mixed}[q] = {field(source, 'q')};")
        b.emit(f"{each} {out}[{i} * {fields} + q] = {mixed}[{table}[q]] + {{}};", cheap(b))


def directions(b: Builder) -> None:
    """Each cell pulls from its neighbours, or pushes to them, by a table of offsets that wrap around."""
    span, count, table, own = b.whole(), b.pick((3, 5, 9)), b.fresh("x"), b.fresh("t")
    source, out = (new_argument(b, [Range("steps", 0, count), span], flat=True).name for _ in range(2))
    n, each = grouped(b.size(span.symbol)), f"for (int q = 0; q < {count}; q++)"
    offsets = ", ".join(str(b.pick((-1, 0, 1))) for _ in range(count))
    b.emit(f"static const int {table}[] = {{{{{offsets}}}}};", owner=table)
    with b.loop(span) as i:
        there, here = b.shuffled((f"((long){i} + {table}[q] + {n}) % {n}", i.text))
        b.emit(f"{b.element.computed} {own}[{count}]; {each} {own}[q] = {source}[q * {n} + {there}];", owner=own)
        b.emit(f"{each} {out}[q * {n} + {here}] = {own}[q] + {own}[{count - 1} - q] * {{}};", cheap(b))


def stepped_records(b: Builder) -> None:
    """Each step works on all records, in short loops over their fields. At times data spares some of them."""
    span, half = b.whole(), b.pick((3, 4))
    cells, total = new_argument(b, [span, Range("steps", 0, 2 * half)], flat=True), b.fresh("v")
    each = f"for (int q = 0; q < {half}; q++)"
    with b.loop(Range("steps")):
        with b.loop(span) as i:
            first, second = (f"{cells.name}[{i} * {2 * half} + {offset} + q]" for offset in (0, half))
            b.emit(f"{b.element.computed} {total} = 2;", owner=total)
            b.emit(f"{each} {total} += {first} * {first};")
            b.emit(f"{each} {second} = {second} / 2 + {first} / ({total} + ({total} == 0));")
            with b.block("if ({})", data_condition(b, read(b, [i]))) if b.chance(0.2) else b.block(""):
                b.emit(f"{each} {first} -= {second} * {{}};", cheap(b))
        with b.block(f"if ({b.size(span.symbol)} > 1)"):
            b.emit(f"{cells.name}[0] = {cells.name}[{2 * half + 1}];")


def prefix_sums(b: Builder) -> None:
    """A sum from the start for each element, which may not be the same in each."""
    span, others = b.whole(), b.space(b.pick((0, 0, 1)))
    with b.nest([span, *others], reorder=0.3) as (i, *rest):
        sums = [b.scalar(cheap(b)) if b.chance(0.7) else target(b, [i, *rest]) for _ in range(b.pick((1, 1, 2)))]
        for place in sums:
            if b.chance(0.8):
                b.assign(place, Expr("1"))
        with b.loop(span, stop=(i, b.pick((0, 1))), down=b.chance(0.1), step=b.pick((1, 1, 1, 2))) as k:
            for place in sums:
                update(b, place, read(b, [i if b.chance(0.1) else k, *rest]))
        b.assign(target(b, [i, *rest]), combine(b, [Expr(place) for place in sums]))


def shared_block(b: Builder) -> None:
    """Temporaries that are cut from one allocation, with slack around them. Now and then they overlap."""
    space, kind = b.space(b.pick((1, 2, 2))), b.element.stored
    extents = tuple(b.size(part.symbol) for part in space)
    size = " * ".join(map(grouped, extents))
    count, zeroed, block = b.pick((1, 2, 3)), b.chance(0.6), b.fresh("t")
    lead, gap = b.pick(("0", "0", "8", f"{extents[-1]} + 1")), b.pick(("0", "0", "16", "100", b.size("steps")))
    distance = b.pick((f"{size} / 2", extents[-1], "70")) if zeroed and b.chance(0.25) else f"{size} + {gap}"
    total = f"(size_t)({lead}) + {count} * (size_t)({size} + {gap} + {distance}) + {b.pick((0, 1, 64))}"
    length = f"({total}) * sizeof({kind}) + 8"
    how = b.pick((f"calloc({total}, sizeof({kind}))", f"memset(malloc({length}), 0, {length})"))
    with b.block("", tail=f"free({block});"):
        allocation = how if zeroed else f"malloc(({total}) * sizeof({kind}))"
        b.scopes[-1].statements.append(Statement(Expr(f"{kind} *{block} = {allocation};"), owner=block))
        source = existing(b, space)
        for number in range(count):
            part = Array(b.fresh("t"), b.element, tuple(space), extents, flat=True, temporary=True)
            b.emit(f"{kind} *{part.name} = {block} + {lead} + {number} * (size_t)({distance});", owner=part.name)
            with b.filling(part), b.nest([each.narrowed(1, 1) for each in space] if zeroed else space) as at:
                b.assign(part.at(*at), formula(b, at, load(b, source, *at)))
            source = part
        with b.nest([each.narrowed(1, 1) for each in space]) as at:
            corners = [load(b, source, *(index + shift for index in at)) for shift in (-1, 1)]
            b.assign(target(b, at), combine(b, corners))
    b.highest_rank = max(b.highest_rank, len(space))


def two_grids(b: Builder) -> None:
    """The loops run over one grid, and wrap around at the sizes of another, which is at times smaller."""
    rows, columns = b.space(2)
    sizes = [f"(size.seed % 5 == {d} ? size.{span.symbol} / 3 + 1 : size.{span.symbol})"
             for d, span in enumerate((rows, columns))]
    place = b.pick(("field", "parameter"))
    height, width = (b.add_input(b.fresh("side"), place, f"{b.size_type} @", size) for size in sizes)
    old = new_block(b, f"(size_t){sizes[0]} * {sizes[1]}")
    with b.loop(rows) as y, b.loop(columns) as x:
        def around(counter: Index, size: str) -> str:
            return b.pick((f"{counter} % {size}", f"({counter} + 1) % {size}", f"({counter} + {size} - 1) % {size}"))

        cells = [Expr(f"{old}[{around(y, height)} * {width} + {around(x, width)}]") for _ in range(b.pick((1, 2, 4)))]
        b.assign(target(b, [y, x]), combine(b, cells))


def layers(b: Builder) -> None:
    """The layers of a network in one block, of which the last is smaller. The errors follow, or begin within it."""
    symbol, count = b.whole().symbol, b.pick((1, 2, 3))
    width, size = f"(int){b.size(symbol)}", f"(size_t)size.{symbol}"
    outputs = b.add_input(b.fresh("outputs"), "parameter", "int @", f"{size} / 3")
    weights_count = f"({count - 1} * {size} + {size} / 3) * ({size} + 1)"
    depth = b.add_input(b.fresh("depth"), "parameter", "int @", str(count))
    gap = b.add_input(b.fresh("gap"), "parameter", "int @", f"{weights_count} / (size.seed % 4 ? 1 : 2)")
    weights = new_block(b, f"{weights_count} + {count + 1} * {size}")
    h, j, k, errors = b.fresh("h"), b.fresh("j"), b.fresh("k"), b.fresh("errors")
    b.emit(f"{b.element.stored} *{errors} = {weights} + {gap};")
    with b.block(f"for (int {h} = {depth} - 1; {h} >= 0; {h}--)"), b.block(f"for (int {j} = 0; {j} < {width}; {j}++)"):
        total = b.scalar(Expr("0"))
        with b.block(f"for (int {k} = 0; {k} < ({h} == {depth} - 1 ? {outputs} : {width}); {k}++)"):
            terms = [f"{errors}[({h} + 1) * {width} + {k}]", f"{weights}[({h} * {width} + {k}) * ({width} + 1) + {j} + 1]"]
            b.assign(total, combine(b, [Expr(term) for term in terms]), "+=")
        b.assign(f"{errors}[{h} * {width} + {j}]", Expr(total))


def small_number(b: Builder, least: int) -> tuple[str, str]:
    """An input that is `least` or one of the next two, as the kernel and as its caller spell it."""
    value = f"({least} + size.seed / {b.pick((1, 3, 9))} % 3)"
    return b.add_input(b.fresh("few"), b.pick(("field", "parameter", "global")), "int @", value), value


def strided_windows(b: Builder) -> None:
    """A convolution or a pooling, whose strides and sides only the caller knows."""
    rows, columns = b.space(2)
    height, width = (f"(int){grouped(b.size(span.symbol))}" for span in (rows, columns))
    side, _ = small_number(b, 2)
    down = side if b.chance(0.3) else small_number(b, 1)[0]
    across = down if b.chance(0.6) else small_number(b, 1)[0]
    spread = small_number(b, 1)[0] if b.chance(0.3) else "1"
    is_padded = b.chance(0.5)
    reach = f"(3 * (size_t)size.{rows.symbol} + 24) * (size.{columns.symbol} + 1) + 4 * size.{columns.symbol} + 24"
    image = new_block(b, f"(size_t)size.{rows.symbol} * size.{columns.symbol}" if is_padded else f"2 * ({reach})")
    j, i = b.fresh("j"), b.fresh("i")
    with b.loop(rows) as y, b.loop(columns) as x:
        total = b.scalar(cheap(b))
        row, column = f"(int){y} * {down} + {j} * {spread}", f"(int){x} * {across} + {i} * {spread}"
        with b.block(f"for (int {j} = 0; {j} < {side}; {j}++)"), b.block(f"for (int {i} = 0; {i} < {side}; {i}++)"):
            if is_padded:
                with b.block(f"if ({row} >= 1 && {row} <= {height} && {column} >= 1 && {column} <= {width})"):
                    update(b, total, Expr(f"({b.element.computed}){image}[({row} - 1) * {width} + {column} - 1]"))
            else:
                update(b, total, Expr(f"({b.element.computed}){image}[({row}) * {width} + {column}]"))
        b.assign(target(b, [y, x]), Expr(total))


def pitches(b: Builder) -> None:
    """Arrays whose rows and planes have strides of their own. In some trials those are too short, or exchanged.

    At times they are those of a grid with ghost cells, or with too few.
    """
    space = b.space(3)
    sides = [f"(size.{part.symbol} + 2)" for part in space]
    row = f"({sides[2]} + size.seed % 3 - 3 * (size.seed % 7 == 0))"
    plane = f"({row} * {sides[1]} + size.seed % 2 - 2 * {row} * (size.seed % 11 == 0))"
    inner = f"(size.seed % 5 ? {row} : {row} * {sides[0]})"
    outer = f"(size.seed % 5 ? {plane} : {row})"
    kind, place = b.pick(("int", "long")), b.pick(("field", "parameter"))
    steps = [b.add_input(b.fresh("pitch"), place, f"{kind} @", value) for value in (outer, inner)]
    if b.chance(0.35):
        high, wide = (f"((long){b.size(part.symbol)} + {b.pick((0, 1, 2, 2, 2))})" for part in space[1:])
        steps = [f"{high} * {wide}", wide]
    margin = f"({' * '.join(f'({side} + 3)' for side in sides)})"
    blocks = [f"({b.element.stored} *)new_array({len(b.inputs) + k}, {b.element.tag}, 8 * {margin}, 1)" for k in (0, 1)]
    old, new = (b.add_input(b.fresh("inner"), "parameter", f"{b.element.stored} *@", f"{block} + 3 * {margin}")
                for block in blocks)

    def at(array: str, counters: list[Index], is_moved: bool) -> str:
        z, y, x = (f"((long){counter} + {b.pick((-1, 0, 0, 1)) * is_moved})" for counter in counters)
        return f"{array}[{z} * {steps[0]} + {y} * {steps[1]} + {x}]"

    with b.loop(Range("steps")) if b.chance(0.3) else b.block(""):
        for to, source in [(new, old), (old, new)][:b.pick((1, 2))]:
            with b.nest(space, reorder=0.6) as counters:
                places = [at(b.pick((source, source, to)), counters, True) for _ in range(b.pick((1, 3)))]
                taps = [Expr(f"({b.element.computed}){place}") for place in places]
                if b.chance(0.25):
                    update(b, target(b, counters[:2]), combine(b, taps))
                else:
                    b.assign(at(to, counters, False), combine(b, taps), b.pick(("=", "+=")))


def pixels(b: Builder) -> None:
    """An image of bytes, with as many channels as the caller says."""
    rows, columns = b.space(2)
    count, value = small_number(b, 3)
    size = f"(size_t)size.{rows.symbol} * size.{columns.symbol} * {value}"
    old, new = (f"((unsigned char *){new_block(b, size)})" for _ in range(2))
    with b.loop(rows) as y, b.loop(columns.narrowed(0, 1)) as x:
        pixel, k = f"((long){y} * {grouped(b.size(columns.symbol))} + {x}) * {count}", b.fresh("k")
        if b.chance(0.3):
            b.assign(target(b, [y, x]), Expr(f"{old}[{pixel}] + 2 * {old}[{pixel} + 1] + {old}[{pixel} + 2]"))
            return
        with b.block(f"for (int {k} = 0; {k} < {count}; {k}++)"):
            b.assign(f"{new}[{pixel} + {k}]", Expr(f"({old}[{pixel} + {k}] + {old}[{pixel} + {count} + {k}]) / 2"))


MOTIFS = {
    strided_windows: 3, pitches: 2, pixels: 1,
    two_grids: 2, layers: 2,
    directions: 2,
    periodic: 3, periodic_stages: 4, flat_clamps: 2, recycled: 3, flat_grid: 2, neighbour_tables: 3, upwind: 3, bent_upwind: 2, prefix_sums: 2,
    shared_block: 3, flat_volume: 1, wrapped_by_hand: 2, lattice: 2, stepped_records: 1,
}
