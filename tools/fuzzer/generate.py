"""Turns a seed into a program."""

from collections.abc import Sequence
from random import Random

from .builder import Builder
from .motifs import MOTIFS
from .spaces import Range
from .syntax import Kernel, Program, Trial

MOTIF_NAMES = sorted(motif.__name__ for motif in MOTIFS)
EDGES = (7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 65)
WORK_LIMIT = 1_500_000


def add_motif(b: Builder, motifs: Sequence[str]) -> None:
    b.weighted({motif: weight for motif, weight in MOTIFS.items() if motif.__name__ in motifs})(b)


def add_section(b: Builder, motifs: Sequence[str]) -> None:
    """A motif, at times repeated or under a branch that does not change while it runs."""
    frame = b.weighted({"none": 16, "repeat": 2, "branch": 2})
    if frame == "none":
        add_motif(b, motifs)
    elif frame == "repeat":
        with b.loop(Range("steps")):
            add_motif(b, motifs)
    else:
        one, other = (b.size(b.pick(b.symbols)) for _ in range(2))
        tests = (f"{one} > 2", f"{one} % 2", f"{one} >= {other}", f"{b.size('steps')} != 1", f"{one} + 1 < {other}")
        with b.block(f"if ({b.pick(tests)})"):
            add_motif(b, motifs)


def make_trials(b: Builder) -> tuple[Trial, ...]:
    """Sizes from the least to the most that runs quickly, near the edges of vectors and tiles."""
    most = max(3, min(b.largest, round(WORK_LIMIT ** (1 / max(b.deepest, b.highest_rank + 1)))))
    edges = [edge for edge in EDGES if edge <= most] or [most]
    tiny, small, large = range(b.smallest, 4), range(2, min(most, 12) + 1), range(most // 2, most + 1)
    plans: list[tuple[Sequence[int], bool]] = [
        (tiny, False), (tiny, False), (small, False), (small, True), (small, True), (edges, False), (edges, True),
        ([*tiny, *edges], False), ([*tiny, *large], True), (large, False), (large, True), ([most], False),
    ]
    trials = [Trial((b.smallest,) * 4, False, 0)]
    for pool, overlap in plans:
        steps = b.pick((b.smallest, 1, 2, 3, 4, 5, 9, min(most, 35)))
        trials.append(Trial((b.pick(pool), b.pick(pool), b.pick(pool), steps), overlap, b.random.randrange(10000)))
    if b.size_place == "constant":
        return tuple(Trial(tuple(b.constants), trial.overlap, trial.seed) for trial in trials[2:6])
    return tuple(trials)


def make_kernel(random: Random, name: str, motifs: Sequence[str]) -> Kernel:
    while True:
        b = Builder(random, name)
        for _ in range(b.pick((1, 1, 1, 2, 2, 3))):
            add_section(b, motifs)
        # Constant sizes are drawn before the depth is known.
        if b.size_place != "constant" or b.deepest <= 4:
            body = (*b.scopes[0].statements, *b.scopes[0].cleanup)
            return Kernel(name, b.element.computed, tuple(b.inputs), body, make_trials(b))


def make_program(seed: int, kernels: int, motifs: Sequence[str]) -> Program:
    return tuple(make_kernel(Random(f"{seed} {number}"), f"k{number}", motifs) for number in range(kernels))
