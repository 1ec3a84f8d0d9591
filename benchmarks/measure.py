"""What the benchmarks share: targets, and Markdown tables."""

from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


@dataclass(frozen=True)
class Target:
    what: str
    measured: float
    limit: float
    is_floor: bool = False

    @property
    def is_met(self) -> bool:
        return self.measured >= self.limit if self.is_floor else self.measured <= self.limit


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def table(title: str, *columns: str) -> None:
    print(f"\n### {title}\n")
    row(*columns)
    row("---", *["--:"] * (len(columns) - 1))


def report(targets: list[Target]) -> int:
    """Prints the targets, and gives the exit status."""
    table("Targets", "Target", "Measured", "Limit", "Met")
    for target in targets:
        limit = f"{'≥' if target.is_floor else '≤'} {target.limit:,}"
        row(target.what, f"{target.measured:,.1f}", limit, "yes" if target.is_met else "**no**")
    return 0 if all(target.is_met for target in targets) else 1
