"""Writes a program as C."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from .syntax import Input, Kernel, Program, Statement

RUNTIME = Path(__file__).with_name("runtime.c")
INCLUDE = '#include "runtime.h"\n'

HELPERS = {
    "allocate": """static void *allocate(size_t count, size_t size) {
  void *block = malloc(count * size + 1);
  if (!block) exit(1);
  return block;
}
""",
    "observe": """static volatile uint64_t observed;
__attribute__((noinline)) static void observe(double value) { observed = observed * 31 + bits_of(value); }
""",
    "own_exp10": """double own_exp10(double) __asm__("exp10");
__attribute__((noinline)) double own_exp10(double x) { return observe(x), x / 2; }
""",
    "own_fdim": """double own_fdim(double, double) __asm__("fdim");
__attribute__((noinline)) double own_fdim(double x, double y) { return observe(x), x + y; }
""",
    "own_htonl": """uint32_t own_htonl(uint32_t) __asm__("htonl");
__attribute__((noinline)) uint32_t own_htonl(uint32_t x) { return observe(x), x + 1; }
""",
    "pick_callback": """static double halved(double x) { return x / 2; }
static double softened(double x) { return x / (1 + fabs(x)); }
static double counted(double x) { return observe(x), -x; }
static double (*pick_callback(unsigned seed))(double) { return seed % 3 ? seed % 2 ? halved : softened : counted; }
""",
    "filter_rows": """static void filter_rows(int rows, int width, int taps, int step) {
  double *cells = calloc((size_t)rows * (width * step + taps) + 1, sizeof *cells), total = 0;
  for (int i = 0; i < rows * (width * step + taps); i++) cells[i] = i % 13 / 7.0;
  for (int i = 0; i < rows; i++)
    for (int j = 0; j < width; j++) {
      double sum = 0;
      for (int k = 0; k < taps; k++) sum += cells[i * (width * step + taps) + j * step + k] / (k + 1);
      total = total / 2 + sum;
    }
  free(cells);
  observe(total);
}
""",
    "filter_squares": """static int square_step = 2;
static void filter_squares(int rows, int side) { filter_rows(rows, side, side / 2 + 1, square_step); }
""",
    "new_image": """struct image { long height, width; int *cells; };
static struct image *new_image(long height, long width) {
  struct image *image = malloc(sizeof *image);
  if (!image) return NULL;
  image->cells = height < 0 ? NULL : calloc(height * width + 1, sizeof *image->cells);
  if (!image->cells) return free(image), NULL;
  image->height = height, image->width = width;
  return image;
}
static void delete_image(struct image *image) {
  if (image) free(image->cells), free(image);
}
""",
    "iterate": """static double shrunk(double x) { return 1 / (1 + x * x); }
static double noted(double x) { return observe(x), x / 2; }
static double iterate(double (*step)(double), int count, double x) {
  for (int i = 0; i < count; i++) x = step(x);
  return x;
}
""",
    "sample": """static int sample(int seed) {
  volatile int table[8192];
  table[seed & 8191] = seed;
  return table[seed & 8191];
}
""",
}


def mentions(text: str, name: str) -> bool:
    return re.search(rf"\b{name}\b", text) is not None


def helpers_of(text: str) -> list[str]:
    """The helpers that the text needs, each after those that it calls."""
    needed: list[str] = []
    for name in reversed(HELPERS):
        if mentions(text, name):
            needed.insert(0, name)
            text += HELPERS[name]
    return needed


def lines_of(statements: Iterable[Statement], indent: str = "  ") -> Iterator[str]:
    for statement in statements:
        if statement.body is None:
            yield f"{indent}{statement.head}"
            continue
        yield f"{indent}{statement.head} {{" if statement.head.form else f"{indent}{{"
        yield from lines_of(statement.body, indent + "  ")
        if statement.tail:
            yield f"{indent}  {statement.tail}"
        yield f"{indent}}}"


def used_inputs(kernel: Kernel, body: str) -> list[Input]:
    """The inputs that the body names, and those that their declarations name."""
    used: list[Input] = []
    for item in reversed(kernel.inputs):
        if mentions(body, item.name):
            used.insert(0, item)
            body += " " + item.declaration
    return used


def render_kernel(kernel: Kernel) -> str:
    name, body = kernel.name, "\n".join(lines_of(kernel.body))
    inputs = used_inputs(kernel, body)
    parameters, fields, globals_ = ([i for i in inputs if i.place == p] for p in ("parameter", "field", "global"))
    formals, actuals = [i.declaration for i in parameters], [i.name for i in parameters]

    lines = [f"{i.declaration};" for i in globals_]
    setup = [i.value + ";" for i in globals_] + [f"__auto_type {i.name} = {i.value};" for i in parameters]
    if fields:
        lines += [f"struct {name}_state {{", *(f"  {i.declaration};" for i in fields), "};"]
        setup += [f"struct {name}_state state;", *(f"state.{i.name} = {i.value};" for i in fields)]
        formals.insert(0, f"struct {name}_state *s")
        actuals.insert(0, "&state")
    call = f"{name}({', '.join(actuals)})"
    body = body.replace("recurse()", call.replace("&state", "s"))
    if kernel.result_type in ("float", "double"):
        call = f"bits_of({call})"
    seen = " + observed" if "observe" in helpers_of(body) else ""
    rows = [", ".join(map(str, (*trial.sizes, int(trial.overlap), trial.seed))) for trial in kernel.trials]

    return "\n".join([
        *lines,
        f"__attribute__((noinline)) {kernel.result_type} {name}({', '.join(formals) or 'void'}) {{",
        f"  {kernel.result_type} result = 0;",
        body,
        "  return result;",
        "}",
        "",
        f"__attribute__((optnone, noinline)) static void try_{name}(void) {{",
        "  static const struct { int n, m, p, steps, overlap, seed; } trials[] = {",
        *(f"    {{{row}}}," for row in rows),
        "  };",
        f"  for (int trial = 0; trial < {len(rows)}; trial++) {{",
        "    __auto_type size = trials[trial];",
        "    begin_trial(size.seed, size.overlap);",
        *(f"    {line}" for line in setup),
        "    errno = 0;",
        "    volatile uint64_t result = 0;",
        f"    if (!setjmp(trial_exit)) result = {call};",
        f'    end_trial("{name}", trial, result{seen});',
        "  }",
        "}",
        "",
    ])


def render(program: Program) -> str:
    """The program, to be linked with the runtime."""
    kernels = "\n".join(map(render_kernel, program))
    helpers = [HELPERS[name] for name in helpers_of(kernels)]
    calls = "".join(f"  try_{kernel.name}();\n" for kernel in program)
    library = [RUNTIME.with_name("library.h").read_text()] if mentions(kernels, "vector_new") else []
    return "\n".join([INCLUDE, *library, *helpers, kernels, f"int main(void) {{\n{calls}}}\n"])


def render_whole(program: Program) -> str:
    """The program and the runtime, as one file that builds alone."""
    header = RUNTIME.with_suffix(".h").read_text()
    return render(program).replace(INCLUDE, header) + RUNTIME.read_text().replace(INCLUDE, "")
