"""Neighbourhoods: time loops over one or several buffers, filters, and borders."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace

from ..builder import Builder
from ..spaces import Array, Index, Range
from ..storage import existing, new_argument, new_temporary
from ..syntax import Expr
from ..values import cheap, combine, formula, load, nearby, read, target

TIME = Range("steps")


def grid(b: Builder) -> tuple[list[Range], list[Range]]:
    """A space, and its interior."""
    space = b.space(b.weighted({1: 3, 2: 6, 3: 1}))
    return space, [part.narrowed(b.pick((1, 1, 1, 2, 0)), b.pick((1, 1, 1, 2, 0))) for part in space]


def average(b: Builder, array: Array, at: Sequence[Index]) -> Expr:
    taps = [load(b, array, *nearby(b, array, at)) for _ in range(b.pick((2, 3, 5)))]
    if not b.element.real:
        return combine(b, taps)
    return Expr(f"(({' + '.join(['{}'] * len(taps))}) / {len(taps)})", tuple(taps))


def relax(b: Builder, to: Array, source: Array, interior: Sequence[Range]) -> None:
    with b.nest(interior, reorder=0.1) as at:
        value = average(b, source, at)
        b.assign(to.at(*at), formula(b, at, value) if b.chance(0.2) else value)


def two_buffers(b: Builder) -> None:
    """There and back again in each step, by a second stencil or by a copy."""
    space, interior = grid(b)
    first = existing(b, space)
    second = new_temporary(b, space, zeroed=True) if b.chance(0.3) else new_argument(b, space)
    with b.loop(TIME):
        relax(b, second, first, interior)
        if b.chance(0.6):
            relax(b, first, second, interior)
        else:
            with b.nest(interior) as at:
                b.assign(first.at(*at), load(b, second, *at))


def swapped_buffers(b: Builder) -> None:
    """Two or three pointers, in variables or in memory, that change places after each step."""
    space, interior = grid(b)
    kind = b.element.stored
    buffers = []
    cells = b.fresh("cells") if b.chance(0.4) else ""
    if cells:
        b.emit(f"static {kind} *{cells}[3];")
    for number in range(b.pick((2, 2, 2, 3))):
        # Each is at least as large as the space, so all can be seen in the space's own shape.
        given, name = new_argument(b, space, flat=True), b.fresh("u")
        name = f"{cells}[{number}]" if cells and b.chance(0.8) else name
        b.emit(f"{name} = {given.name};" if "[" in name else f"{kind} *{name} = {given.name};")
        buffers.append(replace(given, name=name, region=tuple(space), extents=tuple(b.size(p.symbol) for p in space)))
    names = [buffer.name for buffer in buffers]
    with b.loop(TIME):
        relax(b, buffers[-1], buffers[-2], interior)
        if len(buffers) == 3:
            with b.nest(interior) as at:
                b.assign(buffers[2].at(*at), Expr("{} / 2", (load(b, buffers[0], *at),)), "-=")
        spare = b.fresh("u")
        moves = " ".join(f"{to} = {source};" for to, source in zip(names, [*names[1:], spare]))
        b.emit(f"{kind} *{spare} = {names[0]}; {moves}")
    if b.chance(0.5):
        with b.nest(space) as at:
            b.assign("result", load(b, buffers[0], *at), "+=")


def in_place_sweep(b: Builder) -> None:
    space, interior = grid(b)
    array = existing(b, space)
    if b.chance(0.3):
        relax(b, array, array, interior)
        return
    with b.loop(TIME):
        for _ in range(b.pick((1, 1, 2))):
            relax(b, array, array, interior)


def coupled_fields(b: Builder) -> None:
    """Fields that update one another in turn, with a source term on one border, and at times a source or a probe."""
    space = b.space(2)
    fields = [new_argument(b, space) for _ in range(b.pick((2, 3)))]
    with b.loop(TIME) as step:
        with b.block(f"if ({b.size(space[0].symbol)} > 0)"), b.loop(space[1]) as j:
            b.assign(fields[0].at(Index("0", space[0]), j), cheap(b))
        for to, source in zip(fields, [fields[-1], *fields]):
            with b.nest([part.narrowed(*b.pick(((1, 0), (0, 1), (0, 0)))) for part in space]) as at:
                taps = tuple(load(b, source, *nearby(b, source, at)) for _ in range(2))
                b.assign(to.at(*at), Expr("({} - {}) / 4", taps), "-=")
            with b.block(f"if ({b.size(space[0].symbol)} > 0 && {b.size(space[1].symbol)} > 0)"):
                point = [Index(f"({b.size(part.symbol)}) / {b.pick((2, 3))}", part) for part in space]
                if b.chance(0.25):
                    b.assign(to.at(*point), cheap(b), "+=")
                if b.chance(0.2):
                    b.assign(target(b, [step]), load(b, b.pick(fields), *point))


def usual_paths(b: Builder) -> None:
    """A time loop with a call that a flag or the step turns on, and a flat walk with a length of its own."""
    space = b.space(2)
    old, new = (new_argument(b, space, flat=True) for _ in range(2))
    flag = b.add_input(b.fresh("flag"), b.pick(("field", "parameter", "global")), "int @", "(size.seed % 4 == 0)")
    cells = f"size.{space[0].symbol} * size.{space[1].symbol} / (1 + (size.seed % 5 == 0))"
    count, k = b.add_input(b.fresh("cells"), b.pick(("field", "parameter")), "long @", cells), b.fresh("k")
    with b.loop(TIME) as step:
        with b.nest([part.narrowed(1, 1) for part in space]) as at:
            b.assign(new.at(*at), combine(b, [load(b, old, *nearby(b, old, at)) for _ in range(3)]))
            if b.chance(0.4):
                beyond = f"(long){at[1]} >= (long){b.size(space[1].symbol)} - 2 * {flag}"
                b.emit(f"if ({b.pick((flag, beyond))}) overwrite(&{old.at(*at)}, 1);")
        with b.block(f"for (long {k} = 0; {k} < {count}; {k}++)"):
            b.assign(f"{old.name}[{k}]", Expr(f"{new.name}[{k}] / 2"), b.pick(("=", "+=")))
        every = b.add_input(b.fresh("every"), "parameter", "int @", "(size.seed % 7 * 3 - 5)")
        test = b.pick((flag, f"{flag} && {step} % 2", f"!{flag}", f"{flag} || {step} == 2", f"{step} % {every} == 0",
                       f"({step} + 1) % 8 == 0", f"({step} - 4) % {every} == 0 || {step} % 9 == 0", f"{step} % 16"))
        b.emit(f"if ({test}) overwrite({old.name}, {count} > 0);")


def clocked(b: Builder) -> None:
    """A time loop that counts in reals, whose step or end the body may change."""
    space, t, kind = b.space(b.pick((1, 2))), b.fresh("time"), b.pick(("float", "double"))
    old, new = (new_argument(b, space) for _ in range(2))
    step, end = (b.add_input(b.fresh("c"), b.pick(("field", "parameter", "global")), f"{kind} @", value)
                 for value in ("0.1 * (1 + size.seed % 3)", "size.seed % 13 == 1 ? NAN : 0.1 * size.steps"))
    test = b.pick((f"{t} < {end}", f"{t} <= {end}", f"{end} > {t}", f"{t} + {step} < {end}"))
    b.emit(f"{kind} {t} = {b.pick(('0', '0', step))};")
    head, tail = b.pick(((f"for (; {test}; {t} += {step})", ""), ("for (;;)", f"{t} += {step}; if (!({test})) break;")))
    with b.block(head, tail=tail):
        for to, source in ((new, old), (old, new)):
            with b.nest([part.narrowed(1, 1) for part in space]) as at:
                taps = [load(b, source, *nearby(b, source, at)) for _ in range(2)]
                b.assign(to.at(*at), combine(b, taps + [Expr(f"({b.element.computed}){t}")] * b.chance(0.3)))
        b.emit(b.pick(("", "", "", f"{step} *= 1.5;", f"{end} -= 0.05;", f"if ({t} > 0.5) break;")))
    b.assign("result", Expr(f"({b.element.computed})(8 * {t})"), "+=")


def line_recurrences(b: Builder) -> None:
    """A forward sweep along each row or column, then a backward one."""
    lines, along = b.space(2)
    order = b.pick((1, -1))
    array = existing(b, [lines, along][::order])
    with b.loop(lines) as i:
        for back in (False, True)[: b.pick((1, 2))]:
            with b.loop(along.narrowed(int(not back), int(back)), down=back) as j:
                before = load(b, array, *[i, j + (1 if back else -1)][::order])
                b.assign(array.at(*[i, j][::order]), combine(b, [before, read(b, [i, j][::order])]))


def convolution(b: Builder) -> None:
    """A filter over one or two dimensions, with a number of taps that is fixed or known at run time."""
    space, width = b.space(b.pick((1, 2))), b.pick((2, 3, 5))
    image = existing(b, [part.narrowed(0, 1 - width) for part in space], reuse=0.2)
    weights = new_argument(b, [Range("steps", 0, width)])
    taps = b.pick((str(width), f"(int)({b.size('steps')} % {width + 1})"))
    with b.nest(space) as at:
        total, k = b.scalar(Expr("0")), b.fresh("k")
        with b.block(f"for (int {k} = 0; {k} < {taps}; {k}++)"):
            moved = b.random.randrange(len(at))
            under = [Index(f"{i} + {k}", i.range.narrowed(0, 1 - width)) if d == moved else i for d, i in enumerate(at)]
            product = (load(b, image, *under), load(b, weights, Index(k, Range("steps", 0, width))))
            b.assign(total, Expr("{} * {}", product), "+=")
        b.assign(target(b, at), Expr(total))


def scattered_filter(b: Builder) -> None:
    """A filter that adds each input to its outputs. Now and then the inputs are the outputs."""
    space, width = b.space(b.pick((1, 2))), b.pick((3, 5, 9))
    sums = existing(b, [part.narrowed(0, 1 - width) for part in space], reuse=0.2)
    image = sums if b.chance(0.1) else existing(b, space, reuse=0.2)
    weights = new_argument(b, [Range("steps", 0, len(space) * width)])
    taps = b.pick((str(width), f"(int)({b.size('steps')} % {width + 1})"))
    with b.nest(space) as at, ExitStack() as loops:
        offsets = [b.fresh("k") for _ in at]
        for k in offsets:
            loops.enter_context(b.block(f"for (int {k} = 0; {k} < {taps}; {k}++)"))
        under = [Index(f"{i} + {k}", i.range.narrowed(0, 1 - width)) for i, k in zip(at, offsets)]
        weight = load(b, weights, Index(" + ".join(offsets), Range("steps", 0, len(space) * width)))
        b.assign(sums.at(*under), Expr("{} * {}", (load(b, image, *at), weight)), "+=")


def borders(b: Builder) -> None:
    """A stencil over the whole space that pads, clamps or wraps at the edges."""
    space = b.space(b.pick((1, 2)))
    source = existing(b, space)
    with b.nest(space) as at:
        d = b.random.randrange(len(at))
        i, size = at[d], b.size(at[d].range.symbol)

        def tap(subscript: str) -> Expr:
            return load(b, source, *at[:d], Index(subscript, i.range), *at[d + 1 :])

        taps = b.pick((
            [Expr(f"({i} > 0 ? {tap(f'{i} - 1')} : 0)"), Expr(f"({i} + 1 < {size} ? {tap(f'{i} + 1')} : 0)")],
            [tap(f"({i} > 0 ? {i} - 1 : 0)"), tap(f"({i} + 1 < {size} ? {i} + 1 : {i})")],
            [tap(f"({i} + {size} - 1) % {size}"), tap(f"({i} + 1) % {size}")],
        ))
        b.assign(target(b, at), combine(b, [*taps, tap(i.text)]))


MOTIFS = {
    two_buffers: 4, swapped_buffers: 5, in_place_sweep: 4, usual_paths: 2, clocked: 2, coupled_fields: 2,
    line_recurrences: 3, convolution: 3, scattered_filter: 2,
    borders: 3,
}
