"""Builds the fuzzer and runs it. In tests/: python -m fuzz.campaign --seconds 600 [FORMAT...]"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

from fuzz.seeds import SEEDS
from harness import BUILD, run

SOURCES = Path(__file__).resolve().parent


def build(folder, optimisation):
    compiler = shutil.which("clang++-22") or "clang++"
    settings = {"CMAKE_CXX_COMPILER": compiler, "CMAKE_CXX_FLAGS": optimisation, "PERFLOOM_BUILD": BUILD}
    run(
        "cmake",
        "-S",
        SOURCES,
        "-B",
        folder,
        "-GNinja",
        *(f"-D{name}={value}" for name, value in settings.items()),
    )
    subprocess.run(["cmake", "--build", folder, "-j", str(len(os.sched_getaffinity(0)))], check=True)
    return folder / "fuzzer"


def write_seeds(name, corpus):
    """Their writers leave files in the working folder."""
    corpus.mkdir(parents=True, exist_ok=True)
    paths = []
    for seed in SEEDS[name]():
        paths.append(corpus / f"seed-{len(paths)}")
        paths[-1].write_bytes(seed.encode() if isinstance(seed, str) else seed)
    return paths


def fuzz(fuzzer, name, *arguments):
    """The number of inputs that the parser accepted. A fault raises, with the fuzzer's account of it."""
    # On one core, the thread pool takes the same paths each time.
    core = max(os.sched_getaffinity(0))
    command = [
        fuzzer,
        f"--format={name}",
        f"-dict={SOURCES}/words.dict",
        "-timeout=20",
        "-malloc_limit_mb=300",
    ]
    done = subprocess.run(
        [
            *command,
            "-max_len=32768",
            "-mutate_depth=3",
            "-reload=0",
            "-print_funcs=0",
            "-print_final_stats=1",
            *arguments,
        ],
        env=os.environ
        | {"UBSAN_OPTIONS": "print_stacktrace=1", "ASAN_OPTIONS": "handle_abort=1:malloc_context_size=8"},
        preexec_fn=lambda: os.sched_setaffinity(0, {core}),
        capture_output=True,
        text=True,
        errors="replace",
    )
    assert done.returncode == 0, re.sub(r"(?m)^#\d+\t.*\n", "", done.stderr)
    return int(re.search(r"accepted: (\d+)", done.stderr)[1])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("formats", nargs="*", metavar="FORMAT", help=f"of {', '.join(SEEDS)} [all]")
    parser.add_argument("--seconds", type=int, default=60, help="for each format [60]")
    options = parser.parse_args()
    folder = BUILD / "fuzz-long"
    fuzzer = build(folder, "-O1")
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        for name in options.formats or SEEDS:
            corpus = folder / "corpus" / name
            write_seeds(name, corpus)
            try:
                accepted = fuzz(
                    fuzzer,
                    name,
                    f"-max_total_time={options.seconds}",
                    f"-artifact_prefix={folder}/{name}-",
                    corpus,
                )
            except AssertionError as fault:
                sys.exit(f"{name}: {fault}")
            print(f"{name}: no fault; {accepted} inputs were accepted")


if __name__ == "__main__":
    main()
