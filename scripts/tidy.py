"""Runs clang-tidy on the C and C++ files given, as the build compiles them, on all cores."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

FOLDER = Path("build/lint").resolve()
# Version 22 skips the libraries' headers, and parsing them is then half of its time, so they are precompiled.
SUFFIX = "-22" if shutil.which("clang-tidy-22") else ""
HEADERS = """algorithm array charconv chrono cmath deque filesystem fstream functional iostream map memory
numeric optional set span sstream string unordered_map variant vector fmt/format.h fmt/ranges.h"""


def precompile(standard: str) -> list[str]:
    header = FOLDER / f"{standard}.hpp"
    header.write_text("".join(f"#include <{name}>\n" for name in HEADERS.split()))
    options = [f"-std={standard}", "-O2", "-fpch-instantiate-templates", "-x", "c++-header"]
    subprocess.run([f"clang++{SUFFIX}", *options, header, "-o", f"{header}.pch"], check=True)
    return ["-include-pch", f"{header}.pch"]


def write_database(c_files: list[str]) -> None:
    """What is compiled for each MPI is checked for one. The build does not know the C programs."""
    configure = ["cmake", "--preset", "tests", "-B", str(FOLDER / "units"), "-DPERFLOOM_UNITY=OFF"]
    subprocess.run(configure, check=True, stdout=subprocess.DEVNULL)
    database = json.loads((FOLDER / "units/compile_commands.json").read_text())
    units = {unit["file"]: unit for unit in database}
    precompiled = precompile("c++20")
    for unit in units.values():
        words = [
            word
            for word in shlex.split(unit.pop("command"))
            if word not in ("-O0", "-Wno-maybe-uninitialized")
            and not word.startswith(("-fPI", "-fvisibility"))
        ]
        is_plain = (
            "-std=c++20" in words and "-O2" in words and not any(word.startswith("-f") for word in words)
        )
        unit["arguments"] = words + precompiled * is_plain
    mpi = subprocess.check_output(["pkg-config", "--cflags", "ompi-c"], text=True).replace("-I", "-isystem ")
    for file in map(os.path.abspath, c_files):
        words = ["cc", "-Iprobes/include", *mpi.split(), "-c", file]
        units[file] = {"directory": os.getcwd(), "file": file, "arguments": words}
    (FOLDER / "compile_commands.json").write_text(json.dumps(list(units.values())))


def is_clean(file: str) -> bool:
    command = [f"clang-tidy{SUFFIX}", "--quiet", "-p", str(FOLDER), file]
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
    if done.returncode != 0:
        print(done.stdout, end="", flush=True)
    return done.returncode == 0


def main() -> int:
    FOLDER.mkdir(exist_ok=True)
    write_database([file for file in sys.argv[1:] if file.endswith(".c")])
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return 0 if all(list(pool.map(is_clean, sys.argv[1:]))) else 1


if __name__ == "__main__":
    sys.exit(main())
