"""Dense linear algebra: products in every loop order, triangular forms, factorizations and reductions."""

from contextlib import ExitStack

from ..builder import Builder
from ..spaces import Array, Index
from ..storage import existing, new_argument, new_temporary
from ..syntax import Expr
from ..values import cheap, combine, divided, formula, load, read, target, update
from .chains import consume


def product(b: Builder, i: Index, j: Index, k: Index) -> Expr:
    """A term of a matrix product, with either factor perhaps transposed."""
    left, right = (read(b, pair[:: b.pick((1, 1, -1))], reuse=0.15) for pair in ([i, k], [k, j]))
    return Expr("{} * {} * {}", (cheap(b), left, right)) if b.chance(0.2) else Expr("{} * {}", (left, right))


def matrix_product(b: Builder) -> None:
    rows, columns, depth = b.space(3)
    form = b.pick(("scalar", "cleared", "accumulated"))
    temporary = b.chance(0.3)
    if temporary:
        out = new_temporary(b, [rows, columns], zeroed=form == "accumulated")
    else:
        out = existing(b, [rows, columns], reuse=0.1)
    if form == "accumulated":
        if b.chance(0.4):
            with b.nest([rows, columns]) as (i, j):
                b.assign(out.at(i, j), cheap(b), "*=")
        with b.nest([rows, columns, depth], reorder=1) as (i, j, k):
            b.assign(out.at(i, j), product(b, i, j, k), b.pick(("+=", "+=", "-=")))
    else:
        with b.filling(out), b.nest([rows, columns]) as (i, j):
            start = b.pick((Expr("0"), Expr("0"), read(b, [j])))
            total = b.scalar(start) if form == "scalar" else out.at(i, j)
            if form == "cleared":
                b.assign(total, start)
            with b.loop(depth) as k:
                b.assign(total, product(b, i, j, k), "+=")
            if form == "scalar":
                b.assign(out.at(i, j), formula(b, [i, j], Expr(total)) if b.chance(0.3) else Expr(total))
    if temporary and b.chance(0.5):
        with b.nest([rows, b.whole(), columns], reorder=0.5) as (i, j, k):
            b.assign(target(b, [i, j]), Expr("{} * {}", (load(b, out, i, k), read(b, [k, j]))), "+=")
    elif temporary:
        consume(b, out)


def product_without_zeros(b: Builder) -> None:
    """A product that skips the rows whose factor is zero, as some are."""
    rows, columns, depth = b.space(3)
    out = existing(b, [rows, columns], reuse=0.1)
    with b.nest([rows, depth], reorder=0.3) as (i, k):
        factor = b.scalar(b.pick((read(b, [i, k]), Expr("(int)({} * 64)", (read(b, [i, k]),)))))
        with b.block(f"if ({factor} != 0)"), b.loop(columns) as j:
            b.assign(out.at(i, j), Expr(f"{factor} * {{}}", (read(b, [k, j]),)), "+=")


def triangular_product(b: Builder) -> None:
    """Three loops in any order, of which one is bounded by an outer one."""
    side, other = b.space(2)
    inner = b.pick((1, 2))
    outer = b.random.randrange(inner)
    with ExitStack() as stack:
        counters: list[Index] = []
        for level in range(3):
            if level != inner:
                loop = b.loop(side if level == outer else other)
            elif b.chance(0.5):
                loop = b.loop(side, start=(counters[outer], b.pick((0, 1))))
            else:
                loop = b.loop(side, stop=(counters[outer], b.pick((0, 1))))
            counters.append(stack.enter_context(loop))
        i, j, k = b.shuffled(counters)
        b.assign(target(b, [i, j]), product(b, i, j, k), "+=")


def eliminate(b: Builder, a: Array, place: str, i: Index, j: Index, k: Index) -> None:
    factors = (load(b, a, i, k), load(b, a, *b.pick(((k, j), (k, j), (j, k)))))
    b.assign(place, Expr("{} * {} / 16", factors), "-=")


def factorization(b: Builder) -> None:
    """The nests of LU and Cholesky, looking left or right."""
    side = b.whole()
    a = existing(b, [side, side], reuse=0.2)
    if b.chance(0.4):
        with b.loop(side) as k, b.loop(side, start=(k, 1)) as i:
            b.assign(a.at(i, k), divided(b, load(b, a, i, k), load(b, a, k, k)))
            with b.loop(side, start=(k, 1)) as j:
                eliminate(b, a, a.at(i, j), i, j, k)
        return
    with b.loop(side) as i:
        with b.loop(side, stop=(i, 0)) as j:
            total = b.scalar(load(b, a, i, j)) if b.chance(0.5) else a.at(i, j)
            with b.loop(side, stop=(j, 0)) as k:
                eliminate(b, a, total, i, j, k)
            b.assign(a.at(i, j), divided(b, Expr(total), load(b, a, j, j)))
        if b.chance(0.5):
            with b.loop(side, start=(i, 0)) as j, b.loop(side, stop=(i, 0)) as k:
                eliminate(b, a, a.at(i, j), i, j, k)
        else:
            with b.loop(side, stop=(i, 0)) as k:
                eliminate(b, a, a.at(i, i), i, i, k)


def textbook_factors(b: Builder) -> None:
    """Each element's sum starts at zero, and a branch tells the diagonal from the rest."""
    side = b.whole()
    a = existing(b, [side, side], reuse=0.2)
    factor = a if b.chance(0.3) else new_argument(b, [side, side])
    with b.loop(side) as i, b.loop(side, stop=(i, 1)) as j:
        total = b.scalar(Expr("0"))
        with b.loop(side, stop=(j, b.pick((0, 0, 0, 1)))) as k:
            eliminate(b, factor, total, i, j, k)
        rest = Expr("({} + {})", (load(b, a, i, j), Expr(total)))
        with b.block(f"if ({i} == {j})"):
            b.assign(factor.at(i, i), Expr("{0} * {0} + 1", (rest,)))
        with b.block("else"):
            b.assign(factor.at(*b.pick(((i, j), (i, j), (j, i)))), divided(b, rest, load(b, factor, j, j)))


def substitution(b: Builder) -> None:
    side, back = b.whole(), b.chance(0.5)
    a, x = existing(b, [side, side]), existing(b, [side])
    with b.loop(side, down=back) as i:
        total = b.scalar(read(b, [i]))
        with b.loop(side, start=(i, 1)) if back else b.loop(side, stop=(i, 0)) as j:
            b.assign(total, Expr("{} * {} / 4", (load(b, a, i, j), load(b, x, j))), "-=")
        b.assign(x.at(i), divided(b, Expr(total), load(b, a, i, i)))


def orthogonalization(b: Builder) -> None:
    """Column against column, as in Gram-Schmidt, looking right or left."""
    rows, columns = b.space(2)
    a, r = new_argument(b, [rows, columns]), new_argument(b, [columns, columns])
    looks_left = b.chance(0.5)
    with b.loop(columns) as outer:
        with b.loop(columns, stop=(outer, 0)) if looks_left else b.loop(columns, start=(outer, 1)) as inner:
            k, j = (inner, outer) if looks_left else (outer, inner)
            b.assign(r.at(k, j), Expr("0"))
            with b.loop(rows) as i:
                b.assign(r.at(k, j), Expr("{} * {}", (load(b, a, i, k), load(b, a, i, j))), "+=")
            with b.loop(rows) as i:
                b.assign(a.at(i, j), Expr("{} * {} / 64", (load(b, a, i, k), load(b, r, k, j))), "-=")
        if b.chance(0.6):
            with b.loop(rows) as i:
                b.assign(a.at(i, outer), divided(b, load(b, a, i, outer), read(b, [outer])))


def rotated_columns(b: Builder) -> None:
    """Pairs of columns are rotated, perhaps only if they overlap."""
    rows, columns = b.space(2)
    a = new_argument(b, [rows, columns])
    with b.loop(columns) as p, b.loop(columns, start=(p, 1)) as q:
        overlap = b.scalar(Expr("0"))
        with b.loop(rows) as i:
            update(b, overlap, Expr("{} * {}", (load(b, a, i, p), load(b, a, i, q))))
        with b.block(b.pick(("if (1)", f"if ({overlap} > 1)"))), b.loop(rows) as i:
            old = b.scalar(load(b, a, i, p))
            b.assign(a.at(i, p), Expr(f"({old} - {{}}) / 2", (load(b, a, i, q),)))
            b.assign(a.at(i, q), Expr(f"({old} + {{}}) / 2", (load(b, a, i, q),)))


def pivoting(b: Builder) -> None:
    """An elimination that searches its pivot row, swaps and perhaps scales it, and may give up."""
    side, done, row = b.whole(), b.fresh("done"), b.fresh("row")
    matrices = [new_argument(b, [side, side]) for _ in range(b.pick((1, 1, 2)))]
    a, is_jordan = matrices[0], b.chance(0.4)
    with b.block("", tail=f"{done}:;"), b.loop(side) as k:
        b.emit(f"long {row} = {k};")
        pivot = Index(row, side)
        with b.loop(side, start=b.pick(((k, 1), (k, 1), None))) as i:
            with b.block("if ({} > {})", load(b, a, i, k), load(b, a, pivot, k)):
                b.emit(f"{row} = {i};")
        if b.chance(0.5):
            with b.block(f"if ({{}} < {b.pick((-0.3, 0.4))})", load(b, a, pivot, k)):
                b.emit(b.pick(("leave_trial();", f"goto {done};", "break;")))
        with b.block(b.pick(("if (1)", f"if ({row} != {k})"))), b.loop(side, start=b.pick((None, (k, 0)))) as j:
            for matrix in matrices:
                old = b.scalar(load(b, matrix, k, j))
                b.assign(matrix.at(k, j), load(b, matrix, pivot, j))
                b.assign(matrix.at(pivot, j), Expr(old))
        if b.chance(0.4):
            with b.loop(side) as j:
                b.assign(a.at(k, j), Expr("{} / 2", (load(b, a, k, j),)))
        with b.loop(side, start=None if is_jordan else (k, 1)) as i, b.block(f"if ({i} != {k})"):
            factor = b.scalar(Expr("{} / 4", (load(b, a, i, k),)))
            with b.loop(side, start=b.pick((None, (k, 0), (k, 1)))) as j:
                for matrix in matrices:
                    b.assign(matrix.at(i, j), Expr(f"{factor} * {{}}", (load(b, matrix, k, j),)), "-=")


def shortest_paths(b: Builder) -> None:
    side = b.whole()
    a = existing(b, [side, side], reuse=0.2)
    with b.nest([side] * 3, reorder=0.3) as (k, i, j):
        through = Expr("({} + {})", (load(b, a, i, k), load(b, a, k, j)))
        if b.chance(0.5):
            is_path = b.pick(("if (1)", "if ({0} > 0)", "if ({0} > 0 && {1} > 0)"))
            with b.block(is_path, load(b, a, i, k), load(b, a, k, j)):
                b.assign(a.at(i, j), Expr("{0} < {1} ? {0} : {1}", (load(b, a, i, j), through)))
            return
        with b.block("if ({} > 0 && {} < {})" if b.chance(0.3) else "if ({1} < {2})", load(b, a, i, k), through,
                     load(b, a, i, j)):
            b.assign(a.at(i, j), through)
            if b.chance(0.4):
                b.assign(target(b, [i, j], reuse=0), Expr(k.text))


def failing_diagonal(b: Builder) -> None:
    """A factorization that gives up on a bad pivot, which its inner loop meets first, last, or in between."""
    side = b.whole()
    a, done = existing(b, [side, side], reuse=0.2), b.fresh("done")
    with b.block("", tail=f"{done}:;"), b.loop(side) as i:
        part = b.pick(("upper", "lower", "all"))
        with b.loop(side, start=(i, 0) if part == "upper" else None, stop=(i, 1) if part == "lower" else None) as j:
            total = b.scalar(load(b, a, i, j))
            with b.loop(side, stop=(b.pick((i, j)), 0)) as k:
                b.assign(total, Expr("{} * {} / 64", (load(b, a, i, k), load(b, a, j, k))), "-=")
            with b.block(f"if ({i} == {j})"):
                b.emit(f"if ({total} < {b.pick((-0.9, -2))}) {b.pick(('leave_trial();', f'goto {done};', 'break;'))}")
                b.assign(a.at(i, i), Expr(total))
            with b.block("else"):
                b.assign(b.pick((a.at(i, j), a.at(j, i))), divided(b, Expr(total), load(b, a, j, j)))


def gauss_jordan(b: Builder) -> None:
    """Each step updates all rows, or all others, from its pivot row; at times in a second array too."""
    side = b.whole()
    a, other = existing(b, [side, side], reuse=0.2), existing(b, [side] * b.pick((1, 2)))
    with b.loop(side, down=b.chance(0.3)) as k:
        if b.chance(0.3):
            with b.loop(side) as j:
                b.assign(a.at(k, j), divided(b, load(b, a, k, j), read(b, [k])))
        with b.loop(side, down=b.odd()) as i, b.block(b.pick((f"if ({i} != {k})", "if (1)"))):
            factor = Expr(b.scalar(divided(b, load(b, a, i, k), load(b, a, k, k))))
            with b.loop(side, start=(k, 0)) if b.chance(0.4) else b.loop(side) as j:
                b.assign(a.at(i, j), Expr("{} * {} / 64", (factor, load(b, a, k, j))), "-=")
                if len(other.region) == 2 and b.chance(0.5):
                    b.assign(other.at(i, j), Expr("{} * {} / 64", (factor, load(b, other, k, j))), "-=")
            if len(other.region) == 1:
                b.assign(other.at(i), Expr("{} * {} / 64", (factor, load(b, other, k))), "-=")


def records(b: Builder) -> None:
    """The least or greatest of each column."""
    rows, columns = b.space(2)
    best = existing(b, [columns])
    with b.nest([rows, columns]) as (i, j):
        offer = Expr(b.scalar(read(b, [i, j])))
        with b.block(f"if ({{}} {b.pick('<>')} {{}})", offer, load(b, best, j)):
            b.assign(best.at(j), offer)
            if b.chance(0.5):
                b.assign(target(b, [j]), read(b, [i]))


def matrix_passes(b: Builder) -> None:
    """Several passes over one matrix, by rows and by columns, into vectors."""
    space = b.space(2)
    a = existing(b, space)
    for _ in range(b.pick((1, 2, 2, 3))):
        kept = b.pick((0, 1))
        with b.loop(space[kept]) as outer:
            place = target(b, [outer])
            total = b.scalar(cheap(b)) if b.chance(0.5) else place
            with b.loop(space[1 - kept]) as inner:
                at = [inner, outer] if kept else [outer, inner]
                update(b, total, combine(b, [load(b, a, *at), read(b, [inner])]))
            if total != place:
                b.assign(place, Expr(total))


def column_walk(b: Builder) -> None:
    space = b.space(b.pick((2, 2, 3)))
    with b.nest(space[::-1], reorder=0) as reverse:
        at = reverse[::-1]
        b.assign(target(b, at), formula(b, at, read(b, b.pick((at, reverse)))), b.pick(("=", "+=")))


def contiguous_rows(b: Builder) -> None:
    space = b.space(b.pick((2, 2, 3)))
    to, source = (new_argument(b, space, flat=True) for _ in range(2))
    with b.nest(space, reorder=0) as at:
        b.assign(to.at(*at), combine(b, [load(b, source, *at), cheap(b)]), b.pick(("=", "+=")))


def reduction(b: Builder) -> None:
    space = b.space(b.pick((1, 2, 2)))
    total, count = b.scalar(cheap(b)), b.fresh("count")
    b.emit(f"int {count} = 0;")
    for _ in range(b.pick((1, 2))):
        with b.nest(space, reorder=0.5) as at:
            update(b, total, formula(b, at))
            if b.chance(0.4):
                b.emit(f"{count} += {{}} > {{}};", read(b, at), read(b, at))
    b.assign("result", Expr(f"{total} + {count}"), "+=")
    if b.chance(0.4):
        with b.nest(space) as at:
            b.assign(target(b, at), formula(b, at, Expr(total)))


def carried_scalars(b: Builder) -> None:
    """Prefix sums and delay lines, kept across the rows or started anew in each."""
    rows, columns = b.space(2)
    last = b.scalar(cheap(b))
    with b.loop(rows) as i:
        older = b.scalar(Expr("0"))
        if b.chance(0.6):
            b.assign(last, cheap(b))
        with b.loop(columns, down=b.chance(0.3)) as j:
            at = b.pick(([i, j], [j, i]))
            now = b.scalar(formula(b, at, Expr(b.pick((last, older))), read(b, at)))
            b.assign(target(b, at), Expr(b.pick((now, now, last))))
            b.assign(older, Expr(last))
            b.assign(last, Expr(now))
    b.assign("result", Expr(last), "+=")


MOTIFS = {
    matrix_product: 10, triangular_product: 4, textbook_factors: 1, factorization: 4, substitution: 1,
    orthogonalization: 1, rotated_columns: 2, pivoting: 1,
    failing_diagonal: 1, product_without_zeros: 1,
    shortest_paths: 2, gauss_jordan: 3, records: 2, matrix_passes: 4, column_walk: 4, contiguous_rows: 3, reduction: 4,
    carried_scalars: 3,
}
