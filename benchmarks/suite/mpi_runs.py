"""MPI runs with irregular traffic and a few late ranks."""

from dataclasses import dataclass
from pathlib import Path
from random import Random

from suite import profile_format as stored
from suite.call_trees import inclusive, random_parents

RANKS_A_HOST = 32


@dataclass
class Exchange:
    """Each rank sends to the one that lies `offset` after it."""

    offset: int
    site: int  # of the send; the receive and the wait follow
    region: int
    count: int
    size: int

    def bytes_from(self, rank: int) -> int:
        return 8 * (self.size + (rank * 7919 + self.offset) % self.size)


class Application:
    """`phases` have their own call sites, and each split divides the ranks into communicators."""

    def __init__(
        self, rng: Random, ranks: int, peers: int = 3, phases: int = 2, regions: int = 4, splits: int = 2
    ) -> None:
        self.rng = rng
        self.ranks = ranks
        self.parents = random_parents(rng, regions + 1)
        near = range(1, min(ranks, max(peers + 1, 400)))
        offsets = rng.sample(near, peers)
        self.exchanges = [
            Exchange(
                offsets[at % peers],
                3 * (at % phases),
                1 + at % regions,
                rng.randrange(10, 2000),
                round(2 ** rng.uniform(0, 14)),
            )
            for at in range(max(peers, phases, regions))
        ]
        self.sites = 3 * phases + 1
        self.splits = [(rng.sample(range(ranks), ranks), rng.randrange(2, ranks + 1)) for _ in range(splits)]
        self.late = set(rng.sample(range(ranks), 1 + ranks // 300))

    def collectives(self, rank: int, delay: float) -> tuple[list[bytes], int]:
        records, total = [], 0
        for number, (places, width) in enumerate(self.splits, 1):
            part, place = divmod(places[rank], width)
            ticks = round(2e6 * (1 + delay * self.rng.uniform(20, 30)))
            total += ticks
            records += [
                stored.group(number, number << 32 | part, place, min(width, self.ranks - part * width)),
                stored.entry("MPI_Allreduce", self.sites - 1, 0, 500, ticks, 8, group=number),
            ]
        return records, total

    def image(self, rank: int, setting: int) -> bytes:
        random = self.rng.random
        delay = 0.05 if rank in self.late else 1
        records, in_collectives = self.collectives(rank, delay)
        own = [0.0] * len(self.parents)
        waits: dict[tuple[int, int], int] = {}
        for step in self.exchanges:
            source = (rank - step.offset) % self.ranks
            ends = (("MPI_Isend", rank, (rank + step.offset) % self.ranks), ("MPI_Irecv", source, source))
            for site, (call, sender, peer) in enumerate(ends, step.site):
                ticks = round(step.count * (300 + 100 * random()))
                records.append(
                    stored.entry(call, site, step.region, step.count, ticks, step.bytes_from(sender), peer)
                )
            wait = round(step.count * (2 * step.size + 40_000 * delay * (0.8 + 0.2 * random())))
            waits[step.site + 2, step.region] = waits.get((step.site + 2, step.region), 0) + wait
            own[step.region] += step.count * (2 * step.size + 150_000 + 1000 * random()) * setting
        records += [stored.entry("MPI_Waitall", *place, 1000, ticks) for place, ticks in waits.items()]
        own[0] = in_collectives + 5e7 * len(self.splits) * (1 - delay)
        totals = inclusive(self.parents, own)
        for region, total in enumerate(totals):
            if region > 0:
                records.append(stored.region(region, self.parents[region], f"region_{region}", round(total)))
            records.append(stored.counter("cycles", region, round(total * (2.4 + 0.1 * random()))))
            records.append(stored.counter("instructions", region, round(total * (3 + random()))))
        facts = {"host": f"node{rank // RANKS_A_HOST:04}", "mpi": "Generated", "command": f"app\0{setting}\0"}
        return stored.rank_image(rank, self.ranks, round(totals[0]), facts, records)

    def write(self, path: Path, setting: int = 1) -> None:
        stored.write_profile(path, self.sites, (self.image(rank, setting) for rank in range(self.ranks)))


def write_profiles(folder: Path, rng: Random, count: int) -> None:
    folder.mkdir()
    applications = [Application(rng, ranks) for ranks in (4, 8, 16)]
    for number in range(count):
        applications[number % 3].write(folder / f"{number}.perfloom", 1 + number // 3 % 40)
