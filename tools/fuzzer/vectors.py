"""Writes C++ kernels over std::vector and vectors of vectors.

Each vector has at least n elements, at each level and at all times. So a counter that stays below n fits everywhere.
One that goes to a container's own size fits that container, and the others only in a kernel that gets equal sizes
alone. Elsewhere `at` checks it, and the exception ends the kernel halfway.
"""

from collections.abc import Callable
from dataclasses import dataclass
from random import Random
from typing import TypeVar

T = TypeVar("T")

HEAD = """#include <algorithm>
#include <cstdio>
#include <stdexcept>
#include <vector>
using Real = {real};
using Vector = std::vector<Real>;
using Matrix = std::vector<Vector>;
struct Fields {{ Matrix P, Q; Vector p, q; }};
using Kernel = double(int n, int steps, bool verbose, Matrix &A, Matrix &B, Vector &x, Vector &y, Fields &s);
extern "C" Kernel {names};
"""

CALLER = """static unsigned seed;
static unsigned draw() {{ return (seed = seed * 1664525 + 1013904223) >> 8; }}
static int length(int n, int odds) {{ return n + (odds && draw() % odds == 0 ? 1 + draw() % 3 : 0); }}
static Vector row(int n, int odds) {{
  Vector v(length(n, odds));
  for (Real &e : v) e = draw() % 199 / Real(97) - 1;
  return v;
}}
static Matrix rows(int n, int odds) {{
  Matrix m(length(n, odds));
  int columns = length(n, odds);
  for (Vector &v : m) v = row(columns, odds > 2 ? odds * n + 1 : 0);
  return m;
}}
int main() {{
  const struct {{ Kernel *kernel; bool is_ragged; }} kernels[] = {{{kernels}}};
  const int sizes[] = {{1, 2, 3, 5, 9, 17, 20, 33, 40, 41, 66, 70, 24, 35, 130}};
  int number = 0;
  for (auto [kernel, is_ragged] : kernels) {{
    for (int trial = 0; trial < 15; trial++) {{
      seed = trial + 100 * number;
      int n = sizes[trial], odds = is_ragged && trial % 2 ? 2 + trial % 3 : 0;
      Matrix A = rows(n, odds), B = rows(n, odds);
      Vector x = row(n, odds), y = row(n, odds);
      Fields s = {{rows(n, odds), rows(n, odds), row(n, odds), row(n, odds)}};
      double result = -1;
      try {{
        result = kernel(n, trial % 5 + 8 * (trial == 10), trial == 6, A, trial == 12 ? A : B, x,
                        trial == 12 ? x : trial == 4 ? s.p : y, s);
      }} catch (const std::out_of_range &) {{
      }}
      unsigned long hash = 0;
      for (const Matrix &m : {{A, B, s.P, s.Q, Matrix{{x, y, s.p, s.q, {{Real(result)}}}}}})
        for (const Vector &v : m) {{
          hash = hash * 31 + v.size();
          for (double e : v) hash = (hash ^ hash >> 29 ^ (e == e ? __builtin_bit_cast(long, e) : 1)) * 1099511628211;
        }}
      std::printf("%d %d %lx\\n", number, trial, hash);
    }}
    number++;
  }}
}}
"""


@dataclass(frozen=True)
class Counter:
    """`within` is the container that it fits, or "" if it stays below n."""

    text: str
    within: str = ""


class Kernel:
    def __init__(self, random: Random) -> None:
        self.random = random
        self.is_ragged = random.random() < 0.6
        self.checks_all = random.random() < 0.1
        self.kind = self.pick("int", "int", "size_t", "long")
        self.matrices = self.pick(["A", "B"], ["s.P", "s.Q"], ["A", "B", "s.P", "s.Q"])
        self.vectors = self.pick(["x", "y"], ["s.p", "s.q"], ["x", "y", "s.p"])
        self.names = 0

    def pick(self, *choices: T) -> T:
        return self.random.choice(choices)

    def fresh(self, stem: str) -> str:
        self.names += 1
        return f"{stem}{self.names}"

    def two(self, names: list[str]) -> list[str]:
        return self.random.sample(names[-2:] if self.random.random() < 0.5 else names, 2)

    def loop(self, container: str, margin: int = 0) -> tuple[str, Counter]:
        counter = Counter(self.fresh("i"), self.pick("", container))
        end = f"({self.kind}){counter.within}.size()" if counter.within else f"({self.kind})n"
        name = counter.text
        return f"for ({self.kind} {name} = {margin}; {name} + {margin} < {end}; {name}++) ", counter

    def at(self, container: str, *counters: Counter, shift: tuple[int, ...] = (0, 0)) -> str:
        for counter, by in zip(counters, shift):
            text = f"{counter.text} + {by}" if by else counter.text
            is_sure = not self.is_ragged or counter.within in ("", container)
            container += f"[{text}]" if is_sure and not self.checks_all else f".at({text})"
        return container

    def nest(self, matrix: str, margin: int = 0) -> tuple[str, Counter, Counter]:
        outer, i = self.loop(matrix, margin)
        inner, j = self.loop(self.pick(self.at(matrix, i), self.at(matrix, i), f"{matrix}[0]"), margin)
        return outer + inner, i, j

    def edge(self) -> Counter:
        return Counter(self.pick("0", "0", "n - 1", "n / 2"))

    def stencil(self) -> str:
        to, source = self.two(self.matrices)
        head, i, j = self.nest(self.pick(to, source), 1)
        shifts = self.random.sample([(0, 1), (0, -1), (1, 0), (-1, 0)], 3)
        taps = [self.at(source, i, j, shift=shift) for shift in shifts]
        ending = self.pick("", f"{source} = {to};", f"{source} = {to};", f"{source}.swap({to});")
        return f"{head}{self.at(self.pick(to, to, to, source), i, j)} = ({' + '.join(taps)}) / 4;\n{ending}"

    def line(self) -> str:
        to, source = self.two(self.vectors)
        head, i = self.loop(self.pick(to, source), 1)
        ending = self.pick("", f"{source} = {to};", f"{source} = {to};", f"std::swap({source}, {to});")
        taps = [self.at(source, i, shift=(by,)) for by in (1, -1)]
        return f"{head}{self.at(to, i)} = ({' + '.join(taps)}) / 3;\n{ending}"

    def elements(self) -> str:
        to, source = self.two(self.matrices)
        head, i, j = self.nest(self.pick(to, source))
        other = self.pick(self.at(source, j, i), self.at(self.pick(to, source), self.edge(), j),
                          self.at(source, i, self.edge()), self.at(self.pick(*self.vectors), self.pick(i, j)))
        test = self.pick("", "", "", f"if ({other} > 0) ")
        return f"{head}{test}{self.at(to, i, j)} {self.pick('=', '+=')} {self.at(source, i, j)} / 2 - {other} / 4;"

    def product(self) -> str:
        (to, left), right, total = self.two(self.matrices), self.pick(*self.matrices), self.fresh("t")
        head, i, j = self.nest(to)
        inner, k = self.loop(self.pick(self.at(left, i), right))
        term = f"{self.at(left, i, k)} * {self.at(right, *self.pick((k, j), (j, k)))}"
        return f"{head}{{ Real {total} = 0; {inner}{total} += {term}; {self.at(to, i, j)} = {total} / n; }}"

    def row_sums(self) -> str:
        matrix, (to, source), total = self.pick(*self.matrices), self.two(self.vectors), self.fresh("t")
        outer, i = self.loop(matrix)
        inner, j = self.loop(self.at(matrix, i))
        factor = self.pick(self.at(source, j), self.at(matrix, self.edge(), j), self.at(matrix, j, i))
        body = self.pick(f"{inner}{total} += {self.at(matrix, i, j)} * {factor};",
                         f"for (Real e : {self.at(matrix, i)}) {total} += e * e;")
        return f"{outer}{{ Real {total} = 0; {body} {self.at(to, i)} = {total} / n; }}"

    def whole_rows(self) -> str:
        (to, source), vector = self.two(self.matrices), self.pick(*self.vectors)
        head, i = self.loop(self.pick(to, source))
        row, other = self.at(to, i), self.at(source, i)
        forms = [f"{head}{row} = {other};", f"{head}{row} = {vector};", f"{head}{row}.swap({other});",
                 f"{self.at(to, self.edge())} = {self.at(self.pick(to, source), self.edge())};",
                 f"std::swap({self.at(to, self.edge())}, {self.at(to, self.edge())});",
                 f"{head}std::fill({row}.begin(), {row}.end(), Real(0.5));", f"{head}{row}.assign(n, Real(0.25));",
                 f"{vector}.resize(n);", f"{vector} = {self.at(to, self.edge())};", f"{to} = {source};",
                 f"for (auto &row : {to}) for (Real &e : row) e /= 2;",
                 f"for (const auto &row : {to}) for (Real e : row) result += e;",
                 f'if (verbose) std::fprintf(stderr, "%g\\n", double({to}[0][0] /= 2));']
        return self.pick(*forms, *[f"{vector}.push_back(1);", f"{head}{row}.push_back(2);"] * self.is_ragged)

    def appends(self) -> str:
        """A loop fills a new vector, or adds to an old one, which it may read meanwhile."""
        (to, source), matrix, name = self.two(self.vectors), self.pick(*self.matrices), self.fresh("t")
        total, is_new = self.fresh("t"), self.pick(True, True, False)
        outer, i = self.loop(matrix) if is_new else (f"for (int i{total} = 0; i{total} < n; i{total}++) ", Counter(f"i{total}"))
        inner, j = self.loop(self.at(matrix, i))
        filled = name if is_new else to
        value = self.pick(f"{inner}{total} += {self.at(matrix, i, j)} * {self.at(source, j)};",
                          f"{total} = {self.at(source, i)} / 2 + {self.at(to, i)};",
                          f"{total} = {filled}.size() + ({filled}.empty() ? 0 : {filled}.back() / 2);")
        push = self.pick(*[f"{filled}.push_back({total} / n);"] * 3, f"{filled}.emplace_back({total});",
                         f"{filled}.push_back({total}); {filled}.push_back(1);",
                         f"if ({total} > 0) {filled}.push_back({total});")
        room = self.pick("", "", f"{filled}.reserve(n);", f"{filled}.reserve(n / 2);")
        ending = f"for (Real e : {name}) result = result / 2 + e;" if is_new else f"{to}.erase({to}.begin(), {to}.end() - size);"
        return (f"{{ Vector {name}; long size = {to}.size(); {room} {outer}{{ Real {total} = 0; {value} {push} }}\n"
                f"result += {filled}.capacity(); {ending} }}")

    def temporary(self) -> str:
        is_matrix, name = self.pick(True, True, False), self.fresh("t")
        names = self.matrices if is_matrix else self.vectors
        kind, zeros = ("Matrix", "(n, Vector(n))") if is_matrix else ("Vector", "(n)")
        source = self.pick(*names)
        names.append(name)
        body = self.statements(self.pick(1, 2), self.stencil if is_matrix else self.line)
        names.pop()
        ending = self.pick("", f"{source} = {name};", f"{source} = std::move({name});")
        return f"{{ {kind} {name}{self.pick(zeros, f' = {source}', f' = {source}')};\n{body}\n{ending} }}"

    def time_loop(self) -> str:
        step = self.fresh("step")
        return f"for (int {step} = 0; {step} < steps; {step}++) {{\n{self.statements(self.pick(1, 1, 2, 3))}\n}}"

    def statements(self, count: int, *likely: Callable[[], str]) -> str:
        forms = [self.stencil, self.stencil, self.line, self.elements, self.product, self.row_sums, self.whole_rows,
                 self.appends]
        if self.names < 3:
            forms += [self.temporary, self.temporary, self.time_loop, self.time_loop, self.time_loop]
        return "\n".join(self.pick(*forms, *likely * 4)() for _ in range(count))


def make_program(seed: int, count: int) -> tuple[str, str]:
    random = Random(seed)
    kernels = [Kernel(random) for _ in range(count)]
    head = HEAD.format(real=random.choice(("double", "float")), names=", ".join(f"k{k}" for k in range(count)))
    bodies = [f"double k{k}(int n, int steps, bool verbose, Matrix &A, Matrix &B, Vector &x, Vector &y, Fields &s) {{\n"
              f"double result = 0;\n{kernel.statements(kernel.pick(1, 1, 2, 3))}\nreturn result;\n}}\n"
              for k, kernel in enumerate(kernels)]
    table = ", ".join(f"{{k{k}, {str(kernel.is_ragged).lower()}}}" for k, kernel in enumerate(kernels))
    return head + "".join(bodies), head + CALLER.format(kernels=table)
