"""Statements over conforming matrices of n by m reals. Values stay finite, and subscripts within their bounds."""

from collections.abc import Callable
from dataclasses import dataclass
from random import Random


@dataclass(frozen=True)
class Matrix:
    name: str
    lower: tuple[str, str]

    def index(self, dimension: int, position: str) -> str:
        """The subscript for a position that counts from 1."""
        return position if self.lower[dimension] == "1" else f"{position} + ({self.lower[dimension]}) - 1"

    def element(self, row: str = "i", column: str = "j") -> str:
        return f"{self.name}({self.index(0, row)}, {self.index(1, column)})"


class Writer:
    """Picks statements. Only the matrices in `defined` are read."""

    def __init__(self, random: Random, defined: list[Matrix]) -> None:
        self.random, self.defined = random, defined

    def any(self) -> Matrix:
        return self.random.choice(self.defined[-3:] if self.random.random() < 0.6 else self.defined)

    def combine(self, leaf: Callable[[], str], depth: int = 2) -> str:
        if depth == 0 or self.random.random() < 0.2:
            return leaf()
        x, y = self.combine(leaf, depth - 1), self.combine(leaf, depth - 1)
        return self.random.choice([f"0.5_wp * ({x} + &\n{y})", f"0.25_wp * ({x} - &\n{y})", f"max({x}, &\n{y})",
                                   f"({x}) / &\n(1 + abs({y}))", f"limited({x}, &\n{y})"])

    def whole(self) -> str:
        x, dimension = self.any().name, self.random.choice([1, 2])
        if self.random.random() < 0.7:
            return x
        # flang's own negative circular shifts are wrong.
        return self.random.choice([
            f"cshift({x}, {self.random.choice(['1', '2', 'k', 'n + m'])}, {dimension})",
            f"eoshift({x}, {self.random.choice(['1', '-1', 'k'])}, 0.5_wp, {dimension})",
            f"halved({x})", f"doubled({x})", f"transpose(transpose({x}) * 0.5_wp)",
            f"spread(sum({x}, {dimension}) / 99, {dimension}, {'nm'[dimension - 1]})",
            f"spread(maxval({x}, {dimension}), {dimension}, {'nm'[dimension - 1]})",
            f"(matmul({x}, matmul(transpose({x}), {x})) / (1 + abs(sum({x} * {x}))))",
        ])

    def assignment(self, target: Matrix) -> list[str]:
        return [f"{target.name} = {self.combine(self.whole)}"]

    def section(self, matrix: Matrix, margins: tuple[int, int]) -> str:
        triplets = []
        for dimension, margin in enumerate(margins):
            skipped, extent = self.random.randint(0, margin), "nm"[dimension]
            first = matrix.index(dimension, str(1 + skipped))
            last = matrix.index(dimension, f"{extent} - {margin - skipped}")
            if self.random.random() < 0.05:
                triplets.append(f"{last}:{first}:-1")
            else:
                is_open = self.random.random() < 0.5
                first, last = "" if is_open and not skipped else first, "" if is_open and skipped == margin else last
                triplets.append(f"{first}:{last}")
        return f"{matrix.name}({', '.join(triplets)})"

    def stencil(self, target: Matrix) -> list[str]:
        margins = self.random.randint(0, 2), self.random.randint(0, 2)
        return [f"{self.section(target, margins)} = {self.combine(lambda: self.section(self.any(), margins))}"]

    def moved(self, target: Matrix) -> list[str]:
        margins = self.random.randint(0, 2), self.random.randint(0, 2)
        source = self.random.choice([target, target, self.any()])
        # flang's own code fails on some assignments of empty sections.
        return ["if (n > 2 .and. m > 2) then", f"{self.section(target, margins)} = {self.section(source, margins)}", "end if"]

    def window(self, target: Matrix) -> list[str]:
        x = self.any()
        part = f"{x.name}({x.index(0, 'i - 1')}:{x.index(0, 'i + 1')}, &\n{x.index(1, 'j - 1')}:{x.index(1, 'j')})"
        value = self.random.choice([f"sum({part}) / 6", f"count({part} > 0.3_wp) / 6.0_wp", f"maxval({part})"])
        return ["do j = 2, m", "do i = 2, n - 1", f"{target.element()} = {value}", "end do", "end do"]

    def masked(self, target: Matrix) -> list[str]:
        value, other = (self.combine(lambda: self.any().name, 1) for _ in range(2))
        rest = ["elsewhere", f"{self.any().name} = {other}"] if self.random.random() < 0.5 else []
        return [f"where ({self.any().name} > 0.3_wp)", f"{target.name} = {value}", *rest, "end where"]

    def neighbour(self) -> str:
        return self.any().element(self.random.choice(["i - 1", "i", "i + 1"]), self.random.choice(["j - 1", "j"]))

    def nest(self, target: Matrix) -> list[str]:
        loops = self.random.sample(["do j = 2, m", self.random.choice(["do i = 2, n - 1", "do i = n - 1, 2, -1"])], 2)
        return [*loops, f"{target.element()} = {self.combine(self.neighbour)}", "end do", "end do"]

    def forall(self, target: Matrix) -> list[str]:
        return [f"forall (i = 2:n - 1, j = 2:m) {target.element()} = {self.combine(self.neighbour, 1)}"]

    def concurrent(self, target: Matrix) -> list[str]:
        element = target.element()
        return ["do concurrent (j = 1:m, i = 1:n)", f"{element} = 0.5_wp * {element} + 0.1_wp", "end do"]

    def shared(self, target: Matrix) -> list[str]:
        """Worksharing loops. Each iteration keeps to its element, since other matrices may overlap the target."""
        element, lines = target.element(), []
        for _ in range(self.random.randint(1, 3)):
            clause = self.random.choice(["private(i)", "collapse(2)", "collapse(2) schedule(dynamic, 20)"])
            lines += [f"!$omp do {clause}", f"do j = {self.random.choice(['1, m', '2, m', 'm, 1, -1'])}",
                      f"do i = {self.random.choice(['1, n', '2, n - 1', '1, n, 2'])}",
                      f"{element} = 0.5_wp * {element} + (i + 3 * j) / 512.0_wp", "end do", "end do"]
        if self.random.random() < 0.5:
            return [line.replace("!$omp do", "!$omp parallel do") for line in lines]
        return ["!$omp parallel", *lines, "!$omp end parallel"]

    def lines(self, target: Matrix) -> list[str]:
        """Calls on rows or columns, which may need copies."""
        routine = self.random.choice(["sweep(", "sweep_explicit({}, "])
        if self.random.random() < 0.7:
            return ["do i = 1, n", f"call {routine.format('m')}{target.name}({target.index(0, 'i')}, :))", "end do"]
        return ["do j = 1, m", f"call {routine.format('n')}{target.name}(:, {target.index(1, 'j')}))", "end do"]

    def planes(self, target: Matrix) -> list[str]:
        def column(matrix: Matrix) -> str:
            return f"{matrix.name}(:, {matrix.index(1, str(self.random.randint(1, 3)))})"

        body = [f"{column(target)} = {self.combine(lambda: column(self.any()), 1)}" for _ in range(3)]
        return ["if (m >= 3) then", *body, "end if"]

    def total(self, target: Matrix) -> list[str]:
        x = target.name
        return [self.random.choice([f"s = s + sum({x} * {self.any().name})", f"s = max(s, maxval({x}))",
                                    f"s = s + dot_product(sum({x}, 2), sum({self.any().name}, 2))",
                                    f"s = max(s, maxval({x}, {self.any().name} > 0.3_wp))",
                                    f"s = s + lbound({x}, 1) + 3 * ubound({x}, 2)"])]

    def reshaped(self, target: Matrix) -> list[str]:
        """Assignments give the allocatable `part` other shapes, and so other storage."""
        def some_rows(step: str) -> str:
            source = self.any()
            return f"{source.name}({source.index(0, self.random.choice(['1', step, 'n / 2 + 1']))}:, :)"

        use = self.random.choice(["s = s + sum(part)", f"{target.name} = {target.name} + size(part, 1)"])
        change = self.random.choice([[f"part = {some_rows('step')}"], [f"other = {some_rows('step')} / 2", "part = other"]])
        # flang's own code fails on some assignments of empty sections.
        lines = ["if (n > 3 .and. m > 0) then", f"part = {some_rows('1')} * 2", "do step = 1, 3", use, *change, "end do", use,
                 "end if"]
        return [line.replace("part", "gpart") for line in lines] if self.random.random() < 0.5 else lines

    def time_loop(self) -> list[str]:
        """Steps that assign whole arrays, and may print or stop early."""
        def statement() -> list[str]:
            target = self.random.choice(self.defined)
            copy = [f"{target.name} = {self.any().name}"]
            return self.random.choice([self.assignment(target), self.assignment(target), copy, self.stencil(target),
                                       self.total(target)])

        extras: list[list[str]] = [["if (mod(time, 2) == 1) print *, time, transfer(real(s, 8), 1_8)"], ["if (s > 9 * time) exit"],
                                   ["if (time == k) cycle"], []]
        body = [statement() for _ in range(self.random.randint(1, 3))] + self.random.sample(extras, 2)
        self.random.shuffle(body)
        start: list[str] = self.random.choice([["do time = 1, k + 2"], ["time = 0", "do while (time <= k)", "time = time + 1"]])
        return [*start, *(line for lines in body for line in lines), "end do"]

    def update(self) -> list[str]:
        if self.random.random() < 0.2:
            return self.time_loop()
        kind = self.random.choice([self.assignment, self.assignment, self.stencil, self.stencil, self.masked, self.nest,
                                   self.forall, self.concurrent, self.lines, self.planes, self.total, self.reshaped,
                                   self.moved, self.window, self.shared, self.shared])
        lines = kind(self.random.choice(self.defined))
        is_repeated = kind != self.reshaped and self.random.random() < 0.1
        return ["do step = 1, 2", *lines, "end do"] if is_repeated else lines
