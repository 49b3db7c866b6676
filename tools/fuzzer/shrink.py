"""Cuts a failing program down, by steps that keep it free of undefined behaviour."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TypeVar

from .render import lines_of, mentions
from .syntax import Expr, Kernel, Program, Statement

T = TypeVar("T")
Block = tuple[Statement, ...]


def with_item(items: tuple[T, ...], position: int, *new: T) -> tuple[T, ...]:
    return (*items[:position], *new, *items[position + 1 :])


def one_trial(kernel: Kernel) -> Iterator[Kernel]:
    if len(kernel.trials) > 1:
        for trial in sorted(kernel.trials, key=lambda each: sum(each.sizes)):
            yield replace(kernel, trials=(trial,))


def smaller_blocks(block: Block) -> Iterator[Block]:
    for owner in dict.fromkeys(statement.owner for statement in block if statement.owner):
        rest = tuple(statement for statement in block if statement.owner != owner)
        if not mentions("\n".join(lines_of(rest)), owner):
            yield rest
    for position, statement in reversed(list(enumerate(block))):
        if not statement.owner:
            yield with_item(block, position)
    for position, statement in enumerate(block):
        if statement.body and not statement.owner:
            for body in smaller_blocks(statement.body):
                yield with_item(block, position, replace(statement, body=body))


def fewer_statements(kernel: Kernel) -> Iterator[Kernel]:
    return (replace(kernel, body=body) for body in smaller_blocks(kernel.body))


def simpler_operands(expr: Expr) -> Iterator[Expr]:
    for position, operand in enumerate(expr.operands):
        parts = [Expr("1"), *operand.operands] if operand != Expr("1") else []
        for simpler in [*parts, *simpler_operands(operand)]:
            yield replace(expr, operands=with_item(expr.operands, position, simpler))


def simpler_blocks(block: Block) -> Iterator[Block]:
    for position, statement in enumerate(block):
        for head in simpler_operands(statement.head):
            yield with_item(block, position, replace(statement, head=head))
        for body in simpler_blocks(statement.body or ()):
            yield with_item(block, position, replace(statement, body=body))


def simpler_values(kernel: Kernel) -> Iterator[Kernel]:
    return (replace(kernel, body=body) for body in simpler_blocks(kernel.body))


def shrink(program: Program, still_fails: Callable[[Program], bool], attempts: int) -> Program:
    """The smallest failing program found in so many attempts. One that does not compile counts as not failing."""
    tried: set[Program] = set()

    def fails(candidate: Program) -> bool:
        if candidate in tried or len(tried) >= attempts:
            return False
        tried.add(candidate)
        return still_fails(candidate)

    def reduce(kernel: Kernel, step: Callable[[Kernel], Iterator[Kernel]]) -> Kernel:
        # After a success, go on from the same place: the candidates before it have just been refused.
        position = 0
        while position < len(candidates := list(step(kernel))):
            if fails((candidates[position],)):
                kernel = candidates[position]
            else:
                position += 1
        return kernel

    for kernel in program:
        if len(program) == 1 or fails((kernel,)):
            break
    else:
        return program
    while True:
        before = kernel
        for step in (one_trial, fewer_statements, simpler_values):
            kernel = reduce(kernel, step)
        if kernel == before:
            return (kernel,)
