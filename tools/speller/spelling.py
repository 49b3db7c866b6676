"""The choices that make one spelling of a kernel."""

import itertools
from dataclasses import dataclass
from random import Random

from .kernels import KERNELS, Kernel

COUNTERS = ("int", "unsigned", "long", "size_t")
TESTS = ("less", "at_most", "unequal", "down")
STORAGES = ("flat", "vla", "rows", "struct", "global", "vector")


@dataclass(frozen=True)
class Spelling:
    kernel: Kernel
    counter: str
    test: str
    storage: str
    moves_pointers: bool
    has_constant_sizes: bool
    has_helpers: bool
    checks_null: bool

    @property
    def words(self) -> tuple[str, ...]:
        return (self.kernel.name, self.counter, self.test, self.storage,
                "pointers" if self.moves_pointers else "indices", "constant" if self.has_constant_sizes else "variable",
                "helpers" if self.has_helpers else "inline", "checked" if self.checks_null else "unchecked")

    def __str__(self) -> str:
        return "-".join(self.words)

    def makes_sense(self) -> bool:
        """A test for null needs a call of malloc."""
        allocates = self.storage != "vector" and any(array.role == "temporary" for array in self.kernel.arrays)
        return allocates or not self.checks_null


def all_spellings(kernel: Kernel) -> list[Spelling]:
    either = (False, True)
    choices = itertools.product(COUNTERS, TESTS, STORAGES, either, either, either, either)
    every = (Spelling(kernel, *choice) for choice in choices)
    return [spelling for spelling in every if spelling.makes_sense()]


def sample(seed: int, count: int) -> list[Spelling]:
    """The kernels take turns, so a shorter sample is the start of a longer one."""
    random = Random(seed)
    shuffled = [random.sample(spellings, len(spellings)) for spellings in map(all_spellings, KERNELS)]
    return [spelling for turn in zip(*shuffled) for spelling in turn][:count]
