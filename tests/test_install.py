"""Installed copies, away from the sources."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest
from harness import BUILD, PERFLOOM, ROOT, perfloom, run


def assert_records_and_reports(program, mpi):
    run(program, "record", "-o", "run.perfloom", "--", *mpi.scenario(2, "ring", 4))
    assert "on 2 ranks" in run(program, "report", "run.perfloom").stdout


def test_a_wheel_brings_the_package_the_command_and_the_probes(openmpi, mpich):
    def ignored(folder, names):
        return [name for name in names if Path(folder) == ROOT and name.startswith((".", "build"))]

    shutil.copytree(ROOT, "source", ignore=ignored)
    Path("source/.venv").symlink_to(sys.prefix)
    # With the same compiler and relative paths as the build's, ccache has everything.
    settings = ["--config-settings=build-dir=build", "--config-settings=cmake.define.PERFLOOM_GPU=OFF"]
    build = [
        Path("source/.venv/bin/python").absolute(),
        "-m",
        "pip",
        "wheel",
        "--no-build-isolation",
        *settings,
    ]
    run(*build, "./source", env={"CXX": os.environ.get("CXX", "c++")}, timeout=900)
    shutil.rmtree("source")
    run(sys.executable, "-m", "venv", "--without-pip", "env")
    run(
        sys.executable,
        "-m",
        "pip",
        "--python",
        "env/bin/python",
        "install",
        "--no-index",
        *Path().glob("*.whl"),
    )

    for mpi in (openmpi, mpich):
        assert_records_and_reports("env/bin/perfloom", mpi)
    script = "import perfloom; print(perfloom.__version__, perfloom.report('run.perfloom').json()['ranks'])"
    version = perfloom("--version").stdout.split()[1]
    assert run("env/bin/python", "-c", script).stdout.split() == [version, "2"]
    script = "import perfloom.dask; print(perfloom.dask.to_parquet('run.perfloom', 'archive').added)"
    packages = next(Path("env/lib").glob("python*/site-packages"))
    assert run(sys.executable, "-c", script, env={"PYTHONPATH": packages}).stdout == "1\n"
    assert run("env/bin/perfloom", "doctor").stdout.count("with a probe and benchmarks") >= 2


def test_an_archive_records_and_reports(mpich):
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", "packed")
    run("tar", "xf", *Path("packed").glob("*.tar.gz"), "--strip-components=1")
    assert_records_and_reports("bin/perfloom", mpich)


def test_a_moved_installation_records_reports_and_finds_its_parts(openmpi):
    run("cmake", "--install", BUILD, "--prefix", "first")
    moved = Path("first").rename("moved").resolve()
    program = moved / "bin/perfloom"
    assert_records_and_reports(program, openmpi)
    found = run(program, "doctor").stdout
    assert f"openmpi in {moved}/lib/perfloom" in found
    assert found.count("with a probe and benchmarks") >= 2

    (moved / "lib/perfloom/libperfloom-mpich.so").unlink()
    assert "perfloom build-probes --mpicc mpicc.mpich" in run(program, "doctor").stdout
    assert "no mpicc is on PATH" in run(program, "doctor", env={"PATH": "/none"}).stdout


def test_a_sites_build_for_one_mpi_leaves_the_other_usable(openmpi):
    Path("site").mkdir()
    shutil.copy(BUILD / "lib/perfloom/perfloom-bench-mpich", "site")
    variables = {"PERFLOOM_PROBE_PATH": Path("site").resolve()}
    openmpi.bench(
        2, "mpi", "--filter", "/latency/host$", "--sizes", 8, "--iterations", 6, variables=variables
    )
    assert "Open MPI" in json.loads(Path("bench.json").read_text())["context"]["mpi"]


def test_a_compiler_that_fails_is_named():
    result = perfloom("build-probes", "--mpicc", "no such; mpicc", "--into", "probes", status=2)
    assert "a working no such; mpicc" in result.stderr
    assert list(Path("probes").iterdir()) == []


def complete(*words):
    script = 'source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _perfloom "$1"; echo "${COMPREPLY[*]}"'
    return run("bash", "-c", script, ROOT / "packaging/completion.bash", PERFLOOM, *words).stdout.split()


@pytest.mark.parametrize(
    ("words", "choices"),
    [(["rep"], ["report", "replay"]), (["table", "--gr"], ["--group-by"]), (["bench", "--siz"], ["--sizes"])],
)
def test_completion(words, choices):
    assert complete(*words) == choices


def test_every_command_has_an_example():
    commands = complete("")
    assert len(commands) >= 10
    for command in commands:
        assert "Example" in perfloom(command, "--help").stdout
