"""Declares arrays: the caller's, in many layouts, and the kernel's own, from many allocators."""

from collections.abc import Sequence

from .builder import Builder
from .spaces import DOUBLE, FLOAT, Array, Element, Range, plus
from .syntax import Expr, Statement


def covers(array: Array, space: Sequence[Range]) -> bool:
    return len(array.region) == len(space) and all(0 in a.shifts_into(b) for a, b in zip(space, array.region))


def padding(b: Builder, space: Sequence[Range], never_empty: bool) -> list[int]:
    """How far each extent exceeds its symbol. C has no variable-length array of length 0."""
    least = 1 - b.smallest if never_empty else 0
    return [max(part.high, least) + (b.pick((1, 2)) if b.odd() else 0) for part in space]


def brackets(extents: Sequence[str]) -> str:
    return "".join(f"[{extent}]" for extent in extents)


def new_argument(b: Builder, space: Sequence[Range], *, flat: bool = False) -> Array:
    """An array from the caller that covers the space. A `flat` one is a pointer to just the extents' product."""
    rank, kind, tag = len(space), b.element.stored, b.element.tag
    unfit = {"rows": rank != 2, "pitched": rank != 2, "fixed": rank > 2}
    layout = b.pick(b.layouts)
    if unfit.get(layout) or (flat and layout not in ("field", "global")):
        layout = "flat"
    pads = padding(b, space, never_empty=layout == "nested")
    region = tuple(Range(part.symbol, 0, pad) for part, pad in zip(space, pads))
    extents = [b.size(part.symbol, part.high) for part in region]
    lengths = [f"({plus(f'size.{part.symbol}', part.high)})" for part in region]
    name, number = b.fresh("a"), len(b.inputs)
    restrict = "restrict " if layout in ("flat", "nested", "pitched") and b.chance(b.restrict_odds) else ""

    if layout == "fixed":
        extents = [str(b.largest + pad) for pad in pads]
        value = f"adopt_array({number}, {tag}, {' * '.join(extents)}, @)"
        name = b.add_input(name, "global", f"{kind} @{brackets(extents)}", value)
    elif layout == "rows":
        name = b.add_input(name, "parameter", f"{kind} **@", f"new_rows({number}, {tag}, {', '.join(lengths)})")
    else:
        if layout == "pitched":
            lengths[1] = f"({lengths[1]} + size.seed % 3)"
            extents[1] = b.add_input(b.fresh("pitch"), "parameter", f"{b.size_type} @", lengths[1])
        declaration = f"{kind} @[{restrict}]{brackets(extents[1:])}" if layout == "nested" else f"{kind} *{restrict}@"
        value = f"new_array({number}, {tag}, {' * '.join(lengths)}, {int(not restrict)})"
        name = b.add_input(name, layout if layout in ("field", "global") else "parameter", declaration, value)

    array = Array(name, b.element, region, tuple(extents), flat=layout not in ("nested", "fixed", "rows"),
                  contiguous=layout != "rows")
    b.scopes[0].arrays.append(array)
    b.highest_rank = max(b.highest_rank, rank)
    return array


def new_block(b: Builder, count: str) -> str:
    """So many elements from the caller, and not one more."""
    name = b.fresh("block")
    value = f"new_array({name.removeprefix('block')}, {b.element.tag}, {count}, 1)"
    return b.add_input(name, "parameter", f"{b.element.stored} *@", value)


def new_indices(b: Builder, count: Range, limit: Range, *, ascending: bool = False) -> str:
    """An int array from the caller, over `count`, whose values lie in `limit`, which must not then be empty."""
    length, bound = (plus(f"size.{part.symbol}", part.high) for part in (count, limit))
    value = f"new_indices({len(b.inputs)}, {length}, {bound}, {int(ascending)})"
    return b.add_input(b.fresh("x"), "field" if "field" in b.layouts else "parameter", "const int *@", value)


def new_rows(b: Builder, space: Sequence[Range], element: Element, zeroed: bool) -> Array:
    """A temporary behind a table of pointers, to rows of their own or into one block."""
    name, i, kind = b.fresh("t"), b.fresh("i"), element.stored
    pads = padding(b, space, never_empty=False)
    rows, columns = extents = [f"(size_t)({b.size(part.symbol, pad)})" for part, pad in zip(space, pads)]
    allocate = f"calloc({{}}, sizeof({kind}))" if zeroed else f"malloc({{}} * sizeof({kind}))"
    each = f"for (size_t {i} = 0; {i} < {rows}; {i}++)"
    b.emit(f"{kind} **{name} = malloc(({rows} + {b.pick((1, f'!{rows}'))}) * sizeof *{name});", owner=name)
    if b.chance(0.5):
        b.emit(f"{each} {name}[{i}] = {allocate.format(columns)};", owner=name)
        release = f"{each} free({name}[{i}]);"
    elif b.chance(0.5):
        block = allocate.format(f"{rows} * {columns}")
        row = b.pick((f"{name}[{i} - 1] + {columns}", f"{name}[0] + {i} * {columns}"))
        b.emit(f"{name}[0] = {block}; for (size_t {i} = 1; {i} < {rows}; {i}++) {name}[{i}] = {row};", owner=name)
        release = f"free({name}[0]);"
    else:
        block = allocate.format(f"{rows} * {columns}")
        b.emit(f"{kind} *{name}_all = {block}; {each} {name}[{i}] = {name}_all + {i} * {columns};", owner=name)
        release = f"free({name}_all);"
    b.scopes[-1].cleanup.append(Statement(Expr(f"{release} free({name});"), owner=name))
    region = [Range(part.symbol, 0, pad) for part, pad in zip(space, pads)] if zeroed else space
    array = Array(name, element, tuple(region), tuple(extents), flat=False, contiguous=False, temporary=True)
    if zeroed:
        b.scopes[-1].arrays.append(array)
    b.highest_rank = max(b.highest_rank, 2)
    return array


def new_temporary(b: Builder, space: Sequence[Range], *, zeroed: bool = False, flat: bool = False) -> Array:
    """An array that lives to the end of this block. Unless it is zeroed, write the space within `b.filling`."""
    element = b.pick((FLOAT, DOUBLE)) if b.element.real and not flat and b.odd() else b.element
    name, kind = b.fresh("t"), element.stored
    if len(space) == 2 and not flat and b.chance(0.6 if "rows" in b.layouts else 0.08):
        return new_rows(b, space, element, zeroed)
    on_stack = len(space) <= 2 and not flat and not b.recurses and b.chance(0.25)
    b.has_large_frame |= on_stack
    nested = on_stack or (len(space) > 1 and not flat and "nested" in b.layouts)
    pads = padding(b, space, never_empty=nested)
    extents = [b.size(part.symbol, pad) for part, pad in zip(space, pads)]
    if on_stack and b.chance(0.4):
        extents = [str(b.largest + pad) for pad in pads]
    region = [Range(part.symbol, 0, pad) for part, pad in zip(space, pads)] if zeroed else space
    array = Array(name, element, tuple(region), tuple(extents), flat=not nested, temporary=True)

    if on_stack:
        b.emit(f"{kind} {name}{brackets(extents)};", owner=name)
        if zeroed:
            b.emit(f"memset({name}, 0, sizeof {name});", owner=name)
    else:
        count, each = array.count, f"sizeof({kind})"
        allocation = f"calloc({count}, {each})" if zeroed else b.weighted({
            f"malloc({count} * {each})": 8,
            f"allocate({count}, {each})": 1,
            f"memalign(32, {count} * {each})": 1,
            f"aligned_alloc(64, ({count} * {each} + 63) / 64 * 64)": 1,
        })
        declarator = f"(*{name}){brackets(extents[1:])}" if nested else f"*{name}"
        declaration = Statement(Expr(f"{kind} {declarator} = {allocation};"), owner=name)
        statements = b.scopes[-1].statements
        statements.insert(0 if b.chance(0.5) else len(statements), declaration)
        b.scopes[-1].cleanup.append(Statement(Expr(f"free({name});"), owner=name))
    if zeroed:
        b.scopes[-1].arrays.append(array)
    b.highest_rank = max(b.highest_rank, len(space))
    return array


def existing(b: Builder, space: Sequence[Range], *, reuse: float = 0.5) -> Array:
    """An array that holds values all over the space: often a recent one, which links this nest to those before."""
    candidates = [array for array in b.arrays if covers(array, space)]
    temporaries = [array for array in candidates if array.temporary]
    if temporaries and b.chance(reuse + 0.2):
        return b.pick(temporaries[-2:])
    return b.pick(candidates) if candidates and b.chance(reuse) else new_argument(b, space)
