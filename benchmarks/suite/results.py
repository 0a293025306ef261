"""A feature's costs as a row of the table, with what is wrong with them."""

from dataclasses import dataclass, field

from suite.features import Feature
from suite.inputs import SIZES
from suite.peers import Peer
from suite.timing import Cost

HEADER = (
    "Feature",
    "Small / usual / large input",
    "Command, ms",
    "MiB",
    "Python, ms",
    "MiB",
    "Peers",
    "Flags",
)
MOST_SMALL_SECONDS = 0.1
# Sorting and cache misses cost a little more for each item of a larger input.
GROWTH_ALLOWANCE = 1.5
# Growth from below these is that of rounding and noise.
LEAST = {"time": 0.005, "memory": 5.0}
DASH = "\N{EN DASH}"

Costs = dict[str, Cost]  # by size


@dataclass
class Result:
    feature: Feature
    command: Costs = field(default_factory=dict)
    python: Costs = field(default_factory=dict)
    peers: list[str] = field(default_factory=list)

    def add_peer(self, peer: Peer, size: str, cost: Cost, remark: str) -> None:
        ours = (self.python if peer.ends_in_pandas else self.command).get(size)
        way = "Python" if peer.ends_in_pandas else "the command"
        ratio = f"{cost.seconds / ours.seconds:,.1f} \N{MULTIPLICATION SIGN} {way}" if ours else ""
        self.peers.append(
            ", ".join(filter(None, (f"{peer.name}, {size}: {1e3 * cost.seconds:,.0f} ms", ratio, remark)))
        )

    def flags(self) -> list[str]:
        flags = []
        for way, costs in (("", self.command), ("Python's ", self.python)):
            if "small" in costs and costs["small"].seconds > MOST_SMALL_SECONDS:
                flags.append(f"{way}small input over {1e3 * MOST_SMALL_SECONDS:.0f} ms")
            if "usual" not in costs or "large" not in costs:
                continue
            usual, large, job = costs["usual"], costs["large"], self.feature.shapes[-1].growth
            for what, before, after in (
                ("time", usual.seconds, large.seconds),
                ("memory", usual.mib, large.mib),
            ):
                if before and after and after > GROWTH_ALLOWANCE * job * max(before, LEAST[what]):
                    flags.append(f"{way}{what} grows {after / before:.0f}-fold, the job {job:.0f}-fold")
        return flags

    def cells(self) -> list[str]:
        shapes = self.feature.shapes
        cells = [self.feature.title, str(shapes[-1]) if shapes else ""]
        for costs in (self.command, self.python):
            cells.append(self.by_size({size: 1e3 * cost.seconds for size, cost in costs.items()}))
            cells.append(
                self.by_size({size: cost.mib for size, cost in costs.items() if cost.mib is not None})
            )
        return [*cells, "; ".join(self.peers), "; ".join(self.flags())]

    def by_size(self, figures: dict[str, float]) -> str:
        sizes = SIZES if self.feature.shapes else SIZES[:1]
        texts = (f"{figures[size]:,.0f}" if size in figures else DASH for size in sizes)
        return " / ".join(texts) if figures else ""
