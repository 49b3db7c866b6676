"""Solvers that multiply by one sparse matrix again and again, and at times change it on the way."""

from dataclasses import dataclass

from ..builder import Builder

INDEX_TYPES = ("int", "int", "long", "unsigned", "size_t", "unsigned short")


@dataclass(frozen=True)
class Matrix:
    """How one spelling walks row `i`. In `column` and `value`, `k` is the counter of `head`."""

    head: str
    column: str
    value: str
    columns: str
    values: str


def spell_matrix(b: Builder, owner: str) -> Matrix:
    """Copies the runtime's matrix into arrays of other types, and picks a way to walk them."""
    kind, real, origin = b.pick(INDEX_TYPES), b.element.stored, b.pick((0, 0, 1))
    start, column, value = (f"{owner}_{part}" for part in ("start", "column", "value"))
    position = b.pick(("int", "long", "unsigned", "size_t"))
    scale = " / 16.0" if b.element.real else ""
    rows, entries = f"{owner}.rows", f"{owner}.start[{owner}.rows]"
    b.emit(f"{position} *{start} = scratch_block(({rows} + 1) * sizeof({position})); "
           f"for (int e = 0; e <= {rows}; e++) {start}[e] = {owner}.start[e]; "
           f"{kind} *{column} = scratch_block({entries} * sizeof({kind})); "
           f"{real} *{value} = scratch_block({entries} * sizeof({real})); "
           f"for (int e = 0; e < {entries}; e++) "
           f"{column}[e] = {owner}.column[e] + {origin}, {value}[e] = {owner}.weight[e]{scale};", owner=owner)
    walk = b.pick(("ends", "ends", "length", "pointers", "down"))
    if walk == "pointers":
        b.emit(f"{kind} **{column}s = scratch_block({rows} * sizeof(void *)); "
               f"{real} **{value}s = scratch_block({rows} * sizeof(void *)); for (int e = 0; e < {rows}; e++) "
               f"{column}s[e] = {column} + {start}[e], {value}s[e] = {value} + {start}[e];", owner=owner)
        head = f"for ({position} k = 0; k < {start}[i + 1] - {start}[i]; k++)"
        return Matrix(head, f"({column}s[i][k] - {origin})", f"{value}s[i][k]", column, value)
    at = f"{start}[i] + k" if walk == "length" else "k"
    head = {
        "ends": f"for ({position} k = {start}[i]; k {b.pick(('<', '<', '!='))} {start}[i + 1]; k++)",
        "length": f"for (int k = 0; k < (int)({start}[i + 1] - {start}[i]); k++)",
        "down": f"for (long k = (long){start}[i + 1] - 1; k >= (long){start}[i]; k--)",
    }[walk]
    return Matrix(head, f"({column}[{at}] - {origin})", f"{value}[{at}]", column, value)


def emit_entry(b: Builder, matrix: Matrix, x: str, total: str) -> None:
    real = b.element.computed
    operand = f"({real}){x}[{matrix.column}]"
    b.emit(b.pick((
        f"{total} += {matrix.value} * {operand};",
        f"{total} += {matrix.value} * {operand};",
        f"{total} -= {operand} - {x}[i];",
        f"if ({matrix.column} != i) {total} += {matrix.value} * {operand}; else other = {matrix.value};",
        f"if ({matrix.value} > 0) {total} += {operand};",
        f"if ({operand} > other) other = {operand}, {total} += {matrix.value};",
        f"{total} += ({real})({matrix.column} % 3 + i % 2) * {operand}, other += {matrix.value};",
        f"if ({matrix.column} > 0) {total} += {matrix.value} * ({real}){x}[{matrix.column} - 1];",
        f"{total} = {total} / 2 + ({matrix.value} < 0 ? {operand} : {matrix.value});",
    )))


def emit_product(b: Builder, matrix: Matrix, rows: str, x: str, y: str) -> None:
    real, in_memory = b.element.computed, b.chance(0.3)
    with b.block(f"for (int i = {b.pick((0, 0, 0, 1))}; i < {rows}; i++)"):
        b.emit(f"{real} sum = {b.pick(('0', '0', '1', f'{x}[i]'))}, other = 0;", owner="row")
        if in_memory and b.chance(0.6):
            b.emit(f"{y}[i] = sum;")
        with b.block("if (i % 5)" if b.chance(0.1) else ""), b.block(matrix.head):
            for _ in range(b.pick((1, 1, 2))):
                emit_entry(b, matrix, x, f"{y}[i]" if in_memory else "sum")
        b.emit(f"{y}[i] {'+=' if in_memory else '='} (sum + other) / 8;")
        if b.chance(0.3):
            b.emit(f"result = result / 2 + {y}[i];")


def emit_change(b: Builder, matrix: Matrix, owner: str) -> None:
    entries, start = f"{owner}.start[{owner}.rows]", f"{owner}_start"
    with b.block(f"if ({entries} && step % {b.pick((2, 3, 40))} == 1)"):
        b.emit(b.pick((
            f"{matrix.values}[step % {entries}] += 1;",
            f"for (int e = 0; e < {entries}; e++) {matrix.values}[e] /= 2;",
            f"{matrix.columns}[step % {entries}] = {matrix.columns}[0];",
            f"for (int e = 1; e < {entries}; e += 7) {matrix.columns}[e] = {matrix.columns}[e - 1];",
            f"{start}[{owner}.rows] = {start}[{owner}.rows - 1];",
            f"memset({matrix.values}, 0, {entries} / 2 * sizeof *{matrix.values});",
            f"overwrite({matrix.values}, sizeof *{matrix.values});",
        )))


def sparse_solver(b: Builder) -> None:
    """Its vectors may be each other, or lie in the values of the matrix."""
    owner, real = b.fresh("a"), b.element.stored
    x, y, rows = f"{owner}_x", f"{owner}_y", f"{owner}.rows"
    with b.block(""):
        b.emit(f"const struct pattern {owner} = new_pattern({b.size(b.whole().symbol)} * {b.pick((1, 3, 20))});",
               owner=owner)
        matrix = spell_matrix(b, owner)
        b.emit(f"{real} *{x} = new_array({b.random.randrange(1000)}, {b.element.tag}, 2 * {rows}, 0), "
               f"*{y} = {x} + {rows};", owner=owner)
        if b.chance(0.15):
            b.emit(f"if ({owner}.start[{rows}] >= {rows} && {rows} % 2) {y} = {b.pick((x, matrix.values))};")
        steps = f"(int){b.size('steps')} * {b.pick((1, 1, 12))}"
        with b.block(f"for (int step = 0; step < {steps}{b.pick(('', '', ' && result != 7'))}; step++)"):
            emit_product(b, matrix, rows, x, y)
            if b.chance(0.4):
                emit_change(b, matrix, owner)
            if b.chance(0.3):
                emit_product(b, matrix, rows, y, x)
            else:
                b.emit(b.pick((f"{real} *old = {x}; {x} = {y}, {y} = old;",
                               f"for (int e = 0; e < {rows}; e++) {x}[e] = {x}[e] / 2 + {y}[e] / 4;")))


MOTIFS = {sparse_solver: 2}
