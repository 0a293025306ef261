"""A short, seeded run of each parser's fuzzer, under ASan and UBSan."""

from pathlib import Path

import pytest
from fuzz.campaign import build, fuzz, write_seeds
from fuzz.seeds import SEEDS
from harness import BUILD


@pytest.fixture(scope="module")
def fuzzer():
    return build(BUILD / "fuzz", "-O0")


@pytest.mark.parametrize("name", SEEDS)
def test_changed_input_is_read_or_refused(fuzzer, name):
    seeds = write_seeds(name, Path("corpus"))
    assert fuzz(fuzzer, name, "--all-ways", "-detect_leaks=0", *seeds) == len(seeds)
    # Compared values would guide it too, but they include addresses, which differ from run to run.
    assert fuzz(fuzzer, name, "-seed=1", "-runs=300", "-use_cmp=0", "corpus") > len(seeds)
