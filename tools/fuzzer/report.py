"""Counts how often each pass fired, by the names of its passed remarks."""

from collections import Counter
from collections.abc import Sequence

from .run import Outcome


class Firings:
    def __init__(self, modes: Sequence[str]) -> None:
        self.modes = modes
        self.total = 0
        self.programs: Counter[str] = Counter()
        self.by_mode: Counter[tuple[str, str]] = Counter()

    def add(self, outcome: Outcome) -> None:
        self.total += 1
        self.programs.update({name for fired in outcome.fired.values() for name in fired})
        self.by_mode.update((name, mode) for mode, fired in outcome.fired.items() for name in fired)

    def share(self, name: str) -> float:
        """The part of all programs in which the pass fired in some mode."""
        return self.programs[name] / max(self.total, 1)

    def table(self) -> str:
        if not self.programs:
            return "No pass fired."
        lines = [f"{'Fired in this share of programs':36}{'any':>9}" + "".join(f"{mode:>9}" for mode in self.modes)]
        for name in sorted(self.programs):
            shares = "".join(f"{self.by_mode[name, mode] / self.total:9.1%}" for mode in self.modes)
            lines.append(f"{name:36}{self.share(name):9.1%}{shares}")
        return "\n".join(lines)
