"""An installed copy, after it was moved."""

from pathlib import Path

import pytest
from harness import BUILD, PERFLOOM, ROOT, perfloom, run


def test_a_moved_installation_records_reports_and_finds_its_parts(openmpi):
    run("cmake", "--install", BUILD, "--prefix", "first")
    moved = Path("first").rename("moved").resolve()
    program = moved / "bin/perfloom"
    run(program, "record", "-o", "run.perfloom", "--", *openmpi.scenario(2, "ring", 4))
    assert "on 2 ranks" in run(program, "report", "run.perfloom").stdout
    found = run(program, "doctor").stdout
    assert f"openmpi in {moved}/lib/perfloom" in found
    assert found.count("with a probe and benchmarks") >= 2

    (moved / "lib/perfloom/libperfloom-mpich.so").unlink()
    assert "perfloom build-probes --mpicc mpicc.mpich" in run(program, "doctor").stdout
    assert "no mpicc is on PATH" in run(program, "doctor", env={"PATH": "/none"}).stdout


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
