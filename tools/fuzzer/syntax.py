"""The tree of a generated program: C text, with just the structure that the shrinker needs."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Expr:
    """A value. Each `{}` of the form is an operand, and any operand can safely stand for the whole."""

    form: str
    operands: tuple["Expr", ...] = ()

    def __str__(self) -> str:
        return self.form.format(*self.operands)


@dataclass(frozen=True)
class Statement:
    """A line, or a block. Removing a statement never brings undefined behaviour, unless it has an owner.

    The statements that allocate, first fill and free a temporary have it as their owner, and go only together.
    The tail ends a block's body and cannot be removed from it, as the step of a while loop must not be.
    """

    head: Expr
    body: tuple["Statement", ...] | None = None
    tail: str = ""
    owner: str = ""


@dataclass(frozen=True)
class Input:
    """Something that the caller gives a kernel. `place` is "parameter", "field" or "global"."""

    name: str
    place: str
    declaration: str
    value: str


@dataclass(frozen=True)
class Trial:
    """One call of a kernel: the values of n, m, p and steps, and whether its arrays may overlap."""

    sizes: tuple[int, ...]
    overlap: bool
    seed: int


@dataclass(frozen=True)
class Kernel:
    name: str
    result_type: str
    inputs: tuple[Input, ...]
    body: tuple[Statement, ...]
    trials: tuple[Trial, ...]


Program = tuple[Kernel, ...]
