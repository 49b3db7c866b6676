"""What real programs have around their loops: error exits, wrapping, records, recursion and names of their own."""

from ..builder import Builder
from ..spaces import Index, Range
from ..storage import existing, new_argument, new_indices, new_temporary
from ..syntax import Expr, Statement
from ..values import combine, formula, mirrored, read, target, update
from .chains import consume


def new_link(b: Builder, rows: Range, columns: Range, maker: str = "new_link") -> str:
    """A record that holds the two sizes, and that is missing in a third of the trials."""
    value = f"{maker}(size.seed % 3 != 0, size.{rows.symbol}, size.{columns.symbol})"
    return b.add_input(b.fresh("link"), "parameter", "struct link *@", value)


def column_sums(b: Builder, rows: Range, columns: Range, bounds: tuple[str, str]) -> None:
    """A nest that is worth reordering, up to bounds that lie within the ranges."""
    i, j = Index(b.fresh("i"), rows), Index(b.fresh("j"), columns)
    with b.counting(f"for (int {j} = 0; {j} < {bounds[1]}; {j}++)", j):
        with b.counting(f"for (int {i} = 0; {i} < {bounds[0]}; {i}++)", i):
            update(b, target(b, [i, j]), formula(b, [i, j]))


def exit_before_load(b: Builder) -> None:
    """A loop tests a record, and leaves by an error exit before it would follow a null pointer to a stride or bound."""
    rows, columns = b.space(2)
    link, row = new_link(b, rows, columns), b.fresh("row")
    source, count = new_argument(b, [rows, columns], flat=True), f"{link}->next->count"
    is_stride = b.chance(0.5)
    b.emit(f"{b.pick(('unsigned', 'int', 'long'))} {row} = 0;")
    i, j = Index(b.fresh("i"), rows), Index(b.fresh("j"), columns)
    step = f"{row} += {count if is_stride else b.size(columns.symbol)}"
    with b.counting(f"for (int {i} = 0; {i} < {b.size(rows.symbol)}; {i}++, {step})", i):
        tests = (f"!{link}->next", f"!{link}->present", f"{link}->count == 0", f"{i} >= {link}->present * 1000",
                 f"{new_indices(b, rows, rows)}[{i}] >= {link}->present * 1000")
        if b.chance(0.3):
            b.assign(target(b, [i]), formula(b, [i]))
        b.emit(f"if ({b.pick(tests)}) leave_trial();", owner=link)
        with b.counting(f"for (int {j} = 0; {j} < {b.size(columns.symbol) if is_stride else count}; {j}++)", j):
            update(b, target(b, b.pick(([i], [j, i]))), Expr(f"({b.element.computed}){source.name}[{row} + {j}]"))
    # Without the test, the rest would follow the null pointer.
    loop = b.scopes[-1].statements.pop()
    b.scopes[-1].statements.append(Statement(loop.head, loop.body, loop.tail, owner=link))


def short_record(b: Builder) -> None:
    """A field is read only if another says that it is there."""
    rows, columns = b.space(2)
    link = new_link(b, rows, columns, "new_short_link")
    column_sums(b, rows, columns, (f"{link}->rows", b.size(columns.symbol)))
    with b.block(f"if ({link}->present)"):
        column_sums(b, rows, columns, (f"{link}->rows", f"{link}->count"))


def pointer_set_first(b: Builder) -> None:
    """A loop fills a table of pointers, one of which is then followed under another name."""
    rows, columns = b.space(2)
    sizes = f"size.{rows.symbol}, size.{columns.symbol}"
    link = b.add_input(b.fresh("link"), "parameter", "struct link *@", f"new_link(1, {sizes})")
    slots = b.add_input(b.fresh("slots"), "parameter", "struct link **@", f"{link}->slots")
    current = b.add_input(b.fresh("current"), "parameter", "struct link **@",
                          f"size.overlap ? {slots} + 1 : &{link}->next")
    many = b.add_input(b.fresh("many"), "parameter", "int @", "2")
    k, height, width = b.fresh("k"), b.fresh("height"), b.fresh("width")
    b.emit(f"for (int {k} = 0; {k} < {many}; {k}++) {slots}[{k}] = {link}; "
           f"int {height} = (*{current})->rows, {width} = (*{current})->count;")
    column_sums(b, rows, columns, (height, width))
    b.emit(f"for (int {k} = 0; {k} < {many} && {k} < {height}; {k}++) {slots}[{k}] = NULL;")


def wrapping_hash(b: Builder) -> None:
    """Products of a counter that wrap around, between shifts that keep them quasi-affine."""
    space = b.space(b.pick((1, 2)))
    table, out = new_argument(b, [Range("steps", 0, 256)], flat=True), new_temporary(b, space)
    kind, bits = b.pick((("uint64_t", 64), ("uint64_t", 64), ("uint32_t", 32)))
    with b.filling(out), b.nest(space, reorder=0.5) as at:
        value = f"(({kind}){b.pick(at)} + {b.pick((0, 0, 1, 2**31, 2**(bits - 1) - 9))}u)"
        for _ in range(b.random.randint(1, 4)):
            value = f"({value} * {b.pick((1000003, 999983, 65599, 2654435761))}u {b.pick(('>> 1', '>> 3', '/ 3'))})"
        value = f"({value} * {b.pick((1, 1000033))}u)"
        use = b.pick((table.unchecked([f"{value} % 251"]), table.unchecked([f"{value} >> {bits - 8}"]),
                      f"({value} >> {bits - 1})", f"({value} > {2**(bits - 1)}u)"))
        b.assign(out.at(*at), combine(b, [Expr(f"({b.element.computed}){use}"), read(b, at)]))
    consume(b, out)


def storage_changes_type(b: Builder) -> None:
    """One block may hold first one type and then another, with a temporary in between."""
    span = b.whole()
    old, new = b.shuffled(b.pick((("double", "long"), ("float", "int"), ("long", "long long"), ("double", "short"))))
    length, number = f"size.{span.symbol}", len(b.inputs)
    before = b.add_input(b.fresh("before"), "parameter", f"{old} *@", f"new_array({number}, U64, {length}, 0)")
    after = b.add_input(b.fresh("after"), "parameter", f"{new} *@",
                        f"size.overlap ? {before} : new_array({number + 1}, U64, {length}, 0)")
    # At a constant size, clang itself unrolls the loops and trusts the types.
    kept, k, size = b.fresh("t"), b.fresh("k"), b.add_input(b.fresh("count"), "parameter", "int @", length)
    each = f"for (int {k} = 0; {k} < {size}; {k}++)"
    source = b.pick((mirrored(b, Index(k, span)).text, f"{k} / 2", k))
    b.emit(f"{each} {before}[{k}] = {k} * 3 + 1; {b.pick(('', 'observe(0);'))} "
           f"double *{kept} = malloc({size} * sizeof *{kept}); {each} {kept}[{k}] = {before}[{k}] * 2; "
           f"{each} {after}[{k}] = {kept}[{source}]; free({kept});")


def mixed_records(b: Builder) -> None:
    """A temporary of records with bit-fields, numbers of several sizes and a pointer."""
    span, name, k = b.whole(), b.fresh("t"), b.fresh("k")
    link = b.add_input(b.fresh("link"), "parameter", "struct link *@", "new_link(1, 3, size.seed % 5)")
    values = {"kind": k, "weight": f"{k} * 7", "part": f"{k} * 0.25f", "whole": f"{k} / 3.0", "link": link,
              "tag": f"{k} + 250"}
    fields = b.shuffled(list(values))[: b.random.randint(2, 6)]
    size = b.size(span.symbol)
    b.emit(f"struct record *{name} = malloc({size} * sizeof *{name});", owner=name)
    stores = ", ".join(f"{name}[{k}].{field} = {values[field]}" for field in fields)
    b.emit(f"for (int {k} = 0; {k} < {size}; {k}++) {stores};", owner=name)
    b.scopes[-1].cleanup.append(Statement(Expr(f"free({name});"), owner=name))
    with b.loop(span) as i:
        places = [f"{name}[{b.pick((i, mirrored(b, i)))}].{f}{'->count' * (f == 'link')}" for f in fields]
        b.assign(target(b, [i]), combine(b, [Expr(f"({b.element.computed}){place}") for place in places]))


def pointers_beside_numbers(b: Builder) -> None:
    """One global record holds a table of rows and an array of factors."""
    span, count, r = b.whole(), b.pick((2, 5, 9)), b.fresh("r")
    kind, factor = b.element.stored, b.pick(("double", "double", "uint64_t", "float"))
    fields = " ".join(b.shuffled([f"{kind} *row[{count}];", f"{factor} scale[{count}];"]))
    row = f"new_array({1000 + 16 * len(b.inputs)} + r, {b.element.tag}, size.{span.symbol}, 1)"
    model = b.add_input(b.fresh("model"), "global", f"struct {{ {fields} }} @",
                        f"for (int r = 0; r < {count}; r++) @.row[r] = {row}, @.scale[r] = r + 2")
    with b.loop(span) as i, b.block(f"for (int {r} = 0; {r} < {count}; {r}++)"):
        b.assign(f"{model}.row[{r}][{i}]", Expr(f"({b.element.computed}){model}.scale[{r}]"), b.pick(("/=", "+=")))


def recursion(b: Builder) -> None:
    """The kernel calls itself many times before it works, and each time a helper whose frame is large."""
    if not b.has_large_frame and not b.recurses:
        b.recurses = True
        depth = b.add_input(b.fresh("depth"), "global", "int @", "400")
        descent = f"if ({depth}) {{{{ int step = sample({depth}--); result = recurse(); return result / 2 + step; }}}}"
        b.scopes[0].statements.insert(0, Statement(Expr(descent)))
    rows, columns = b.space(2)
    column_sums(b, rows, columns, (b.size(rows.symbol), b.size(columns.symbol)))


def own_library_names(b: Builder) -> None:
    """Functions of the program's own that count their calls, under the names of pure ones of the library."""
    space = b.space(b.pick((1, 2)))
    fixed = b.add_input(b.fresh("c"), "parameter", "unsigned @", "size.seed % 9")
    call = b.pick((f"own_exp10({fixed})", f"own_fdim({fixed}, 2)", f"own_htonl({fixed})"))
    if b.chance(0.4):
        for _ in range(2):
            b.assign("result", Expr(call), "+=")
        column_sums(b, space[0], space[-1], (b.size(space[0].symbol), b.size(space[-1].symbol)))
        return
    with b.nest(space, reorder=0.5) as at:
        b.assign(existing(b, space).at(*at), combine(b, [read(b, at), Expr(f"({b.element.computed}){call}")]))


def constant_sizes(b: Builder) -> None:
    """Calls pass small constants as some of the sizes of a helper, directly or through another."""
    for _ in range(b.pick((1, 2, 4))):
        rows, width, taps = (b.pick((f"(int)({b.size(b.whole().symbol)})", "0", "1", "1", "3", "8", "16", "32")) for _ in range(3))
        b.emit(b.pick((f"filter_rows({rows}, {width}, {taps}, {b.pick((0, 1, 2))});", f"filter_squares({rows}, {width});")))


MOTIFS = {
    exit_before_load: 3, short_record: 1, pointer_set_first: 1, wrapping_hash: 3, storage_changes_type: 2,
    mixed_records: 2, pointers_beside_numbers: 1, recursion: 1, own_library_names: 2, constant_sizes: 1,
}
