"""Writes one spelling as a program that prints a checksum of its results, and the best of a few times."""

import re
from collections.abc import Iterator, Sequence

from .kernels import Array, Loop, Node, Stage
from .spelling import Spelling

ELEMENT = re.compile(r"\b([a-z]+)\[([^]]*)\]")

FRAME = """#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
{declarations}

__attribute__((noinline)) void kernel({parameters}) {{
{body}
}}

__attribute__((optnone, noinline)) int main(void) {{
{setup}
  double best = 1e9;
  for (int run = 0; run < {runs}; run++) {{
    struct timespec start, end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    kernel({arguments});
    clock_gettime(CLOCK_MONOTONIC, &end);
    double seconds = (end.tv_sec - start.tv_sec) + 1e-9 * (end.tv_nsec - start.tv_nsec);
    if (seconds < best) best = seconds;
  }}
  double checksum = 0;
{checksum}
  printf("%a %g\\n", checksum, best);
}}
"""


def grouped(text: str) -> str:
    return f"({text})" if " " in text else text


def mentions(text: str, name: str) -> bool:
    return re.search(rf"\b{name}\b", text) is not None


def indented(lines: Sequence[str]) -> list[str]:
    return [f"  {line}" for line in lines]


class Writer:
    def __init__(self, spelling: Spelling) -> None:
        self.spelling, self.kernel, self.storage = spelling, spelling.kernel, spelling.storage
        self.arrays = {array.name: array for array in self.kernel.arrays}
        self.helpers: list[str] = []

    def layout(self, array: Array) -> str:
        """Temporaries are local in every spelling, and only a plane has rows."""
        if self.storage == "global":
            return "flat" if array.role == "temporary" else "static" if self.spelling.has_constant_sizes else "shared"
        return "flat" if len(array.extents) == 1 and self.storage != "vector" else self.storage

    def is_passed(self, array: Array) -> bool:
        return self.layout(array) not in ("static", "shared")

    def element(self, array: Array, subscripts: Sequence[str]) -> str:
        layout, name = self.layout(array), array.name
        if layout in ("vla", "rows", "static") or len(subscripts) == 1:
            return name + "".join(f"[{subscript}]" for subscript in subscripts)
        start = f"{name}->data" if layout == "struct" else name
        return f"{start}[{grouped(subscripts[0])} * {self.row_length(array)} + {subscripts[1]}]"

    def row_length(self, array: Array) -> str:
        return f"{array.name}->width" if self.layout(array) == "struct" else array.extents[-1]

    def declaration(self, array: Array) -> str:
        kind, name = self.kernel.element, array.name
        return {"vla": f"{kind} (*{name})[{array.extents[-1]}]", "rows": f"{kind} **{name}", "struct": f"Plane *{name}",
                "vector": f"std::vector<{kind}> &{name}",
                "static": f"{kind} {name}" + "".join(f"[{extent}]" for extent in array.extents),
                }.get(self.layout(array), f"{kind} *{name}")

    def allocation(self, array: Array, checks: bool) -> list[str]:
        kind, name, layout = self.kernel.element, array.name, self.layout(array)
        height, width = array.extents[0], array.extents[-1]
        block = f"malloc({' * '.join(array.extents)} * sizeof({kind}))"

        def check(pointer: str) -> list[str]:
            return [f"if (!{pointer}) abort();"] if checks else []

        if layout == "vector":
            return [f"std::vector<{kind}> {name}({' * '.join(array.extents)});"]
        if layout == "struct":
            return [f"Plane {name}_plane = {{{height}, {width}, {block}}}, *{name} = &{name}_plane;",
                    *check(f"{name}->data")]
        if layout == "rows":
            row = [f"{name}[r] = malloc({width} * sizeof({kind}));", *check(f"{name}[r]")]
            return [f"{kind} **{name} = malloc({height} * sizeof *{name});", *check(name),
                    f"for ({self.spelling.counter} r = 0; r < {height}; r++) {{", *indented(row), "}"]
        pointer = name if layout == "shared" else self.declaration(array)
        return [] if layout == "static" else [f"{pointer} = {block};", *check(name)]

    def release(self, array: Array) -> list[str]:
        name, layout = array.name, self.layout(array)
        each_row = f"for ({self.spelling.counter} r = 0; r < {array.extents[0]}; r++) free({name}[r]);"
        rows = [each_row] if layout == "rows" else []
        return [] if layout == "vector" else [*rows, f"free({name}->data);" if layout == "struct" else f"free({name});"]

    def spelled(self, statement: str) -> str:
        return ELEMENT.sub(lambda match: self.element(self.arrays[match[1]], match[2].split(", ")), statement)

    def head(self, loop: Loop, steps: Sequence[str]) -> str:
        kind, i, test = self.spelling.counter, loop.counter, self.spelling.test
        more = "".join(f", {step}" for step in steps)
        if self.counts_down(loop) and kind in ("int", "long"):
            return f"for ({kind} {i} = {loop.stop} - 1; {i} >= {loop.start}; {i}--{more}) {{"
        if self.counts_down(loop):
            return f"for ({kind} {i} = {loop.stop}; {i}-- > {loop.start}; {', '.join(steps)}) {{"
        bound = {"at_most": f"<= {loop.stop} - 1", "unequal": f"!= {loop.stop}"}.get(test, f"< {loop.stop}")
        return f"for ({kind} {i} = {loop.start}; {i} {bound}; {i}++{more}) {{"

    def counts_down(self, loop: Loop) -> bool:
        return self.spelling.test == "down" and not loop.ordered

    def with_pointers(self, loop: Loop) -> list[str]:
        """An innermost loop, in which each element that moves is reached through a pointer of its own."""
        starts: list[str] = []
        steps: list[str] = []
        pointers: dict[str, str] = {}
        first, sign = (f"({loop.stop} - 1)", "-") if self.counts_down(loop) else (grouped(loop.start), "+")

        def pointer(match: re.Match[str]) -> str:
            array, subscripts = self.arrays[match[1]], match[2].split(", ")
            is_along_row = mentions(subscripts[-1], loop.counter)
            if not mentions(match[2], loop.counter) or (not is_along_row and self.layout(array) == "rows"):
                return self.element(array, subscripts)
            if match[0] not in pointers:
                name = pointers[match[0]] = f"{array.name}_at{len(pointers)}"
                start = self.element(array, [re.sub(rf"\b{loop.counter}\b", first, each) for each in subscripts])
                starts.append(f"{self.kernel.element} *{name} = {'&' + start};")
                steps.append(f"{name}{sign}{sign}" if is_along_row else f"{name} {sign}= {self.row_length(array)}")
            return f"*{pointers[match[0]]}"

        body = [ELEMENT.sub(pointer, str(statement)) for statement in loop.body]
        return ["{", *indented([*starts, self.head(loop, steps), *indented(body), "}"]), "}"]

    def size_parameters(self) -> list[str]:
        is_fixed = self.spelling.has_constant_sizes or self.storage == "global"
        return [] if is_fixed else [name for name, _ in self.kernel.sizes]

    def signature(self, counters: Sequence[str], arrays: Sequence[Array]) -> tuple[str, str]:
        """The parameters and the arguments."""
        numbers, passed = [*self.size_parameters(), *counters], [array for array in arrays if self.is_passed(array)]
        formals = [*(f"{self.spelling.counter} {name}" for name in numbers), *map(self.declaration, passed)]
        return ", ".join(formals) or "void", ", ".join([*numbers, *(array.name for array in passed)])

    def lines(self, nodes: Sequence[Node], counters: tuple[str, ...]) -> Iterator[str]:
        for node in nodes:
            if isinstance(node, str):
                yield self.spelled(node)
            elif isinstance(node, Stage):
                yield from self.stage(node, counters)
            elif self.spelling.moves_pointers and all(isinstance(each, str) for each in node.body):
                yield from self.with_pointers(node)
            else:
                yield from (self.head(node, ()), *indented(list(self.lines(node.body, (*counters, node.counter)))), "}")

    def stage(self, stage: Stage, counters: tuple[str, ...]) -> list[str]:
        body = list(self.lines([stage.loop], counters))
        if not self.spelling.has_helpers:
            return body
        name, text = f"stage{len(self.helpers)}", "\n".join(indented(body))
        used = [array for array in self.kernel.arrays if mentions(text, array.name)]
        parameters, arguments = self.signature(counters, used)
        self.helpers.append(f"static void {name}({parameters}) {{\n{text}\n}}")
        return [f"{name}({arguments});"]

    def each_element(self, array: Array, statement: str) -> str:
        counters = "ij"[: len(array.extents)]
        heads = "".join(f"for (long {i} = 0; {i} < (long){n}; {i}++) " for i, n in zip(counters, array.extents))
        return heads + statement.format(element=self.element(array, counters), place=" * 7 + ".join(counters))

    def program(self) -> str:
        kernel, counter = self.kernel, self.spelling.counter
        temporaries = [array for array in kernel.arrays if array.role == "temporary"]
        outside = [array for array in kernel.arrays if array not in temporaries]
        body = [line for array in temporaries for line in self.allocation(array, self.spelling.checks_null)]
        body += [*self.lines(kernel.body, ()), *(line for array in temporaries for line in self.release(array))]

        sizes = [f"{counter} {name} = {value};" for name, value in kernel.sizes]
        declarations = ["#include <vector>"] if self.storage == "vector" else []
        if self.spelling.has_constant_sizes:
            declarations += [f"#define {name} {value}" for name, value in kernel.sizes]
        elif self.storage == "global":
            declarations += sizes
        if self.storage == "struct":
            declarations.append(f"typedef struct {{ {counter} height, width; {kernel.element} *data; }} Plane;")
        declarations += [f"{self.declaration(array)};" for array in outside if not self.is_passed(array)]
        setup = sizes if self.size_parameters() else []
        for array in outside:
            setup += [*self.allocation(array, False), self.each_element(array, "{element} = ({place}) % 61 / 128.0;")]
        sums = [self.each_element(array, "checksum += {element} * (1 + ({place}) % 3);")
                for array in outside if array.role == "output"]
        parameters, arguments = self.signature((), outside)
        return FRAME.format(
            declarations="\n".join([*declarations, *self.helpers]), parameters=parameters, arguments=arguments,
            runs=kernel.runs,
            body="\n".join(indented(body)), setup="\n".join(indented(setup)), checksum="\n".join(indented(sums)))


def render(spelling: Spelling) -> str:
    return Writer(spelling).program()
