"""Caliper's files: studies over ranks and size with repeats, and one run with a record for each rank."""

import itertools
import math
from collections.abc import Sequence
from pathlib import Path
from random import Random

from suite.call_trees import inclusive, random_parents

TYPES = {"int": 1, "string": 3, "double": 5}
VALUE, NESTED, GLOBAL = 1, 256, 512
TIMES = {
    f"{kind}#inclusive#sum#time.duration": factor for kind, factor in (("min", 0.9), ("avg", 1), ("max", 1.2))
}
TUNINGS = ("plain", "plain", "tiled", "tiled")  # each is repeated


class Layout:
    """The nodes that all of a program's files share."""

    def __init__(self, parents: list[int], metrics: Sequence[str], keys: Sequence[str]) -> None:
        self.lines: list[str] = []
        region = self.attribute("region", "string", NESTED)
        self.regions: list[int] = []
        for number, parent in enumerate(parents):
            self.regions.append(
                self.node(region, f"region_{number}", self.regions[parent] if number else None)
            )
        kinds = ["int" if name == "mpi.rank" else "double" for name in metrics]
        self.metrics = "=".join(
            str(self.attribute(*pair, VALUE)) for pair in zip(metrics, kinds, strict=True)
        )
        self.keys = [self.attribute(key, "string", GLOBAL) for key in keys]
        self.text = "".join(self.lines)

    def node(self, attribute: int, data: object, parent: int | None) -> int:
        link = "" if parent is None else f",parent={parent}"
        self.lines.append(f"__rec=node,id={12 + len(self.lines)},attr={attribute},data={data}{link}\n")
        return 11 + len(self.lines)

    def attribute(self, name: str, kind: str, properties: int) -> int:
        return self.node(8, name, self.node(10, properties, TYPES[kind]))

    def record(self, region: int, values: Sequence[float]) -> str:
        data = "=".join([f"{value:.7g}" for value in values])
        return f"__rec=ctx,ref={self.regions[region]},attr={self.metrics},data={data}\n"

    def write(self, path: Path, records: list[str], metadata: Sequence[object]) -> None:
        shared = len(self.lines)
        node = None
        for key, value in zip(self.keys, metadata, strict=True):
            node = self.node(key, value, node)
        path.write_text("".join([self.text, *records, *self.lines[shared:], f"__rec=globals,ref={node}\n"]))
        del self.lines[shared:]


def write_study(folder: Path, rng: Random, runs: int, regions: int, metrics: int = 3, keys: int = 12) -> None:
    """Of the extra keys a third is constant, a third follows the size, and a third differs in every run."""
    folder.mkdir()
    parents = random_parents(rng, regions)
    names = [*TIMES, *(f"sum#sum#EVENT_{number}" for number in range(metrics))]
    extra = [f"part{at}_{('setting', 'extent', 'seed')[at % 3]}" for at in range(keys)]
    layout = Layout(parents, names, ["mpi.world.size", "problem_size", "tuning", *extra])
    laws = [(rng.lognormvariate(-3, 1), rng.uniform(0.5, 1), rng.uniform(0, 0.01)) for _ in parents]
    rates = [[rng.lognormvariate(15, 1) for _ in range(metrics)] for _ in parents]
    side = math.ceil(math.sqrt(runs / len(TUNINGS)))
    points = itertools.product(range(4, 4 * side + 1, 4), range(1000, 1000 * side + 1, 1000), TUNINGS)
    for number, (ranks, size, tuning) in enumerate(itertools.islice(points, runs)):
        own = [(a * size / ranks**b + c * ranks) * rng.gauss(1, 0.02) for a, b, c in laws]
        records = [
            layout.record(region, [total * factor for factor in (*TIMES.values(), *rates[region])])
            for region, total in enumerate(inclusive(parents, own))
        ]
        settings = [(f"fixed-{at}", size * at, f"x{rng.getrandbits(32):x}")[at % 3] for at in range(keys)]
        (folder / f"ranks{ranks}").mkdir(exist_ok=True)
        layout.write(folder / f"ranks{ranks}/{number}.cali", records, [ranks, size, tuning, *settings])


def write_by_rank(path: Path, rng: Random, ranks: int, regions: int) -> None:
    parents = random_parents(rng, regions)
    layout = Layout(parents, ["mpi.rank", "sum#time.duration", "count"], ["mpi.world.size"])
    records = [
        layout.record(region, [rank, rng.uniform(1, 2), 100])
        for rank in range(ranks)
        for region in range(regions)
    ]
    layout.write(path, records, [ranks])
