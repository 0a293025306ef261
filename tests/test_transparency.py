"""The profiler never changes or breaks the program that it watches."""

import os
import re
import signal
import time
from pathlib import Path

import pytest
from harness import PERFLOOM, PROFILE, PROGRAMS, SHIM, count, files, perfloom, record, report, run, started


def test_input_output_and_arguments_pass_through(mpi):
    command = mpi.scenario(2, "speak", 1, "a b", "[x,y]", "++", "-o", "--", "--help")
    plain = run(*command, stdin="hello\n")
    watched = perfloom("record", "-q", "-o", PROFILE, "--", *command, stdin="hello\n")
    assert "read hello" in plain.stdout
    assert (watched.stdout, watched.stderr) == (plain.stdout, plain.stderr)
    assert count("MPI_Sendrecv") == 2


def test_exit_status(mpi):
    record(*mpi.scenario(1, "exit", 42), status=42)
    assert report()["complete"]
    run(*mpi.launcher(1), PERFLOOM, "record", "--", mpi.scenarios, "exit", 42, status=42)


def test_death_by_signal():
    record("sh", "-c", "kill -SEGV $$", status=-signal.SIGSEGV)


def test_inherited_signal_state():
    def change_signals():
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR2])

    command = ["grep", "-E", "Sig(Blk|Ign)", "/proc/self/status"]
    assert (
        record(*command, preexec_fn=change_signals).stdout == run(*command, preexec_fn=change_signals).stdout
    )


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_each_signal_arrives_once(send):
    run("cc", PROGRAMS / "signals.c", "-o", "signals")
    with started(PERFLOOM, "record", "--", "./signals") as process:
        assert process.stdout.readline() == "ready\n"
        for _ in range(3):
            send(process.pid, signal.SIGUSR1)
            assert process.stdout.readline() == "got\n"
            time.sleep(0.2)
        send(process.pid, signal.SIGTERM)
        assert process.stdout.read() == ""
        assert process.wait() == -signal.SIGTERM


def test_killing_record_kills_the_program():
    with started(PERFLOOM, "record", "--", "sh", "-c", "echo ready; exec sleep 600") as process:
        process.stdout.readline()
        process.kill()
        assert process.communicate(timeout=30)[0] == ""


def test_another_tool_still_sees_its_calls(mpi):
    tool = mpi.build("other_tool.c", "-shared", "-fPIC")
    option = ["-x", f"LD_PRELOAD={tool}"] if mpi.name == "openmpi" else ["-genv", "LD_PRELOAD", tool]
    assert record(*mpi.launcher(1, *option), mpi.scenarios, "late", 0).stdout.endswith("saw 2 barriers\n")
    assert count("MPI_Barrier") == 2


def test_a_probe_that_cannot_start_writing_steps_aside(mpi):
    result = run(
        *mpi.scenario(2, "speak", 3, "word"), env={"LD_PRELOAD": SHIM, "PERFLOOM_OUTPUT": "no/such/x"}
    )
    assert result.stdout == "argument <word>\n"
    assert result.stderr.count("cannot write") == 1
    assert files() == []


def test_a_probe_that_runs_out_of_room_steps_aside(mpi):
    result = record(*mpi.scenario(1, "limit", 5000))
    assert result.stderr.count("cannot extend") == 1
    assert not report()["complete"]
    assert any("stopped early on rank 0" in warning for warning in report()["warnings"])


def test_the_probes_are_modest_guests():
    libraries = [path for path in SHIM.parent.glob("*.so") if "-gpu-" not in path.name]
    assert len(libraries) >= 3
    for library in libraries:
        needed = re.findall(r"NEEDED.*\[(.*)\]", run("readelf", "-d", library).stdout)
        assert all(re.match(r"lib(c|dl|pthread)\.so|ld-", name) for name in needed), needed
        exported = run("nm", "-D", "--defined-only", "--format=just-symbols", library).stdout.split()
        assert all(re.match(r"P?MPI_|mpi_|perfloom_|__asan_default_options", name) for name in exported)
    result = run("sh", "-c", "echo fine", env={"LD_PRELOAD": SHIM, "LD_BIND_NOW": 1})
    assert (result.stdout, result.stderr, list(Path().iterdir())) == ("fine\n", "", [])
