"""What spans calls: static work arrays, buffers of each step, another file's vectors, and chains of OpenMP loops."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace

from ..builder import Builder
from ..spaces import Array, Index, Range
from ..storage import existing, new_temporary
from ..syntax import Expr, Statement
from ..values import formula, load, mirrored, nearby, target
from .chains import consume, overwrite_part, stage_space, stage_value


def new_static(b: Builder, space: Sequence[Range]) -> Array:
    """An array that outlives the call, and that starts as zeros."""
    name, kind = b.fresh("w"), b.element.stored
    extents = [b.size(part.symbol, max(part.high, 0)) for part in space]
    most = " * ".join(str(b.largest + max(part.high, 0)) for part in space)
    holder = b.pick(("array", "pointer", "field"))
    if holder == "array":
        b.emit(f"static {kind} {name}[{most}];", owner=name)
    elif holder == "pointer":
        b.emit(f"static {kind} *{name}; if (!{name}) {name} = calloc({most}, sizeof({kind}));", owner=name)
    else:
        b.emit(f"static struct {{{{ int calls; {kind} *data; }}}} {name}_pool; "
               f"if (!{name}_pool.calls++) {name}_pool.data = calloc({most}, sizeof({kind})); "
               f"{kind} *{name} = {name}_pool.data;", owner=name)
    b.highest_rank = max(b.highest_rank, len(space))
    return Array(name, b.element, tuple(space), tuple(extents), flat=True, temporary=True)


def work_arrays(b: Builder) -> None:
    """A chain through static arrays. At times a stage leaves a part as the last call had it."""
    source = existing(b, b.space(b.pick((1, 2))))
    spaces = [stage_space(b, source)]
    if b.chance(0.5):
        spaces.append(stage_space(b, replace(source, region=tuple(spaces[0]))))
    for made in [new_static(b, space) for space in spaces]:
        flaw = b.weighted({"none": 6, "margin": 1, "condition": 1, "update": 1})
        space = stage_space(b, made) if flaw == "margin" else made.region
        with b.filling(made), b.block(f"if ({b.size('steps')} % 2)" if flaw == "condition" else ""), b.nest(space) as at:
            b.assign(made.at(*at), stage_value(b, source, at), "+=" if flaw == "update" else "=")
        if b.chance(0.15):
            overwrite_part(b, made)
        source = made
    consume(b, source)


def buffers_each_step(b: Builder) -> None:
    """A step that cannot be modelled as a whole allocates a buffer, and reads it in another order."""
    space = b.space(1)
    with b.loop(Range("steps")):
        buffer = new_temporary(b, space, zeroed=b.chance(0.3), flat=True)
        with b.filling(buffer), b.nest(space) as at:
            b.assign(buffer.at(*at), formula(b, at))
        b.emit("observe(result);")
        with b.nest(space) as at:
            b.assign(target(b, at), stage_value(b, buffer, [mirrored(b, at[0])]))


def call_between(b: Builder) -> None:
    """A call stands between a temporary's writer and its reader. At times it changes what either of them reads."""
    source = existing(b, b.space(b.pick((1, 2))))
    space = stage_space(b, source)
    made = new_temporary(b, space)
    with b.filling(made), b.nest(space) as at:
        b.assign(made.at(*at), stage_value(b, source, at) if b.chance(0.6) else Expr(f"{at[0]} * 3"))
    with b.block(f"if ({b.size('steps')} % 2)" if b.chance(0.3) else ""):
        b.emit(b.pick(('puts("between");', 'puts("between");', "observe(1);")))
    consume(b, made)


def library_vectors(b: Builder) -> None:
    """Vectors that the library allocates, fills and frees. At times it keeps the address of one."""
    if not b.element.real:
        return work_arrays(b)
    space, owner = [b.whole()], b.fresh("v")
    vectors = [owner]
    b.emit(f"struct vector *{owner} = vector_new({b.size(space[0].symbol)});", owner=owner)
    with b.nest(space) as at:
        b.assign(f"{owner}->values[{at[0]}]", formula(b, at))
    for _ in range(b.pick((1, 2, 3))):
        name, one, other = b.fresh("v"), b.pick(vectors), b.pick(vectors)
        call = b.pick((f"vector_product({one}, {other})", f"vector_slope({one})"))
        b.emit(f"struct vector *{name} = {call};", owner=name)
        vectors.append(name)
        if b.chance(0.4):
            b.emit(f"vector_add({b.pick(vectors)}, 0.25, {b.pick(vectors)});")
    is_noted = b.chance(0.2)
    if is_noted:
        b.emit(f"vector_note({b.pick(vectors)}); vector_add({vectors[-1]}, 0.5, {owner}); result += vector_noted();")
    with b.nest(space) as at:
        b.assign(target(b, at), Expr(f"({b.element.computed}){vectors[-1]}->values[{at[0]}]"))
    for name in vectors:
        b.scopes[-1].cleanup.append(Statement(Expr(f"vector_free({name});"), owner=name))


def openmp_chain(b: Builder) -> None:
    """Worksharing loops that pass their results through temporaries, in regions of their own or in one."""
    source = new_temporary(b, b.space(b.pick((1, 1, 2, 2, 3))), flat=True)
    with b.filling(source), b.nest(source.region) as at:
        b.assign(source.at(*at), formula(b, at))
    b.emit("observe(result);")
    stages = [source]
    for _ in range(b.pick((2, 3, 4))):
        stages.append(new_temporary(b, stage_space(b, stages[-1]), flat=True))
    is_one_region = b.chance(0.25)
    with b.block('_Pragma("omp parallel")' if is_one_region else ""):
        for source, made in zip(stages, stages[1:]):
            clause = b.weighted({"": 8, " schedule(static)": 2, " schedule(dynamic)": 1, " schedule(static, 3)": 1})
            clause += f" collapse({len(made.region)})" if b.chance(0.3) else ""
            pragma = f'_Pragma("omp {"" if is_one_region else "parallel "}for{clause}") '
            with b.filling(made), ExitStack() as loops:
                at = [Index(b.fresh("i"), part) for part in made.region]
                for index, part in zip(at, made.region):
                    end = f"(int)({b.size(part.symbol, part.high)})"
                    head = f"for (int {index} = {part.low}; {index} < {end}; {index}++)"
                    loops.enter_context(b.counting((pragma if index is at[0] else "") + head, index))
                taps = [load(b, source, *nearby(b, source, at)) for _ in range(2)]
                b.assign(made.at(*at), Expr("({} / 2 + {} / 4)", tuple(taps)))
    # The start of the runtime leaves something in errno.
    b.emit("errno = 0;")
    consume(b, stages[-1])


def near_edge(b: Builder, index: Index, tests: list[str]) -> Index:
    """A neighbour that wraps around, is clamped, or needs a test."""
    size, step = f"(int)({b.size(index.range.symbol)})", b.pick((-1, 0, 1))
    moved = f"((int){index} + {step})"
    way = b.pick(("wrapped", "clamped", "tested"))
    if way == "tested":
        tests.append(f"{moved} >= 0 && {moved} < {size}")
    text = {"wrapped": f"(({moved} + {size}) % {size})", "tested": moved,
            "clamped": f"({moved} < 0 ? 0 : {moved} >= {size} ? {size} - 1 : {moved})"}[way]
    return Index(text, index.range)


def shared_nest(b: Builder) -> None:
    """Threads share a nest, which `collapse` or the programmer may have made one loop."""
    space = b.space(b.pick((2, 2, 3)))
    source, made = (new_temporary(b, space, flat=True) for _ in range(2))
    for array in (source, made):
        with b.filling(array), b.nest(space) as at:
            b.assign(array.at(*at), formula(b, at))
    table, kind = b.fresh("t"), b.pick(("int", "int", "long", "unsigned", "size_t"))
    change = b.pick(("", "", f" {table}[1] = {b.size('steps')} % 3;"))
    b.emit(f"int {table}[2] = {{{{2, 3}}}};{change}", owner=made.name)
    schedule = b.weighted({"static": 6, "static, 17": 1, "static, 2": 1, "dynamic, 40": 1, "guided": 1})
    pragma = f"omp parallel for schedule({schedule})"
    at = [Index(b.fresh("i"), part) for part in space]
    sizes = [f"({kind})({b.size(part.symbol)})" for part in space]
    with ExitStack() as loops:
        if b.chance(0.3):
            flat, rest = b.fresh("f"), " * ".join(sizes[1:])
            head = f"for ({kind} {flat} = 0; {flat} < {sizes[0]} * {rest}; {flat}++)"
            loops.enter_context(b.block(f'_Pragma("{pragma}") {head}'))
            digits = [f"{flat} / ({rest})", f"{flat} % ({rest})"]
            if len(space) == 3:
                digits[1:] = [f"{digits[1]} / {sizes[2]}", f"{digits[1]} % {sizes[2]}"]
            names = ", ".join(f"{index} = {digit}" for index, digit in zip(at, digits))
            b.emit(f"{kind} {names};", owner=made.name)
        else:
            prefix = f'_Pragma("{pragma} collapse({b.random.randint(1, len(space))})") '
            for index, size in zip(at, sizes):
                first, step = b.pick((0, 0, 1)), b.pick((1, 1, 1, 2))
                head = f"for ({kind} {index} = {first}; {index} < {size}; {index} += {step})"
                loops.enter_context(b.counting((prefix if index is at[0] else "") + head, index))
        for _ in range(b.pick((1, 2, 3))):
            tests: list[str] = []
            tap = load(b, source, *(near_edge(b, index, tests) for index in at))
            form = f"({made.at(*at)} / 2 + {{}} / 8 * {table}[{b.pick((0, 1))}])"
            with b.block(f"if ({' && '.join(tests)})" if tests else ""):
                b.assign(made.at(*at), Expr(form, (tap,)))
    b.emit("errno = 0;")
    consume(b, made)


MOTIFS = {openmp_chain: 2, shared_nest: 2, work_arrays: 4, buffers_each_step: 1, library_vectors: 2, call_between: 2}
