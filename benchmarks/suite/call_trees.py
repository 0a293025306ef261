"""Random trees of regions. Region 0 is the root, and parents come before their children."""

from random import Random

DEEPEST = 8


def random_parents(rng: Random, regions: int) -> list[int]:
    parents, depths = [0], [0]
    while len(parents) < regions:
        parent = rng.randrange(len(parents) // 3 + 1)
        if depths[parent] < DEEPEST:
            parents.append(parent)
            depths.append(depths[parent] + 1)
    return parents


def inclusive(parents: list[int], own: list[float]) -> list[float]:
    totals = own.copy()
    for region in range(len(parents) - 1, 0, -1):
        totals[parents[region]] += totals[region]
    return totals
