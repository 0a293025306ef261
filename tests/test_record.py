"""Launching, and what a run leaves behind."""

import re
import shutil
import signal
from pathlib import Path

import pytest
from harness import (
    PERFLOOM,
    PROFILE,
    ROOT,
    SHIM,
    count,
    files,
    perfloom,
    record,
    report,
    run,
    started,
    table,
    traffic,
)

RING = {(0, 1): (5, 500), (1, 0): (5, 500)}
INSIDE = [PERFLOOM, "record", "-o", PROFILE, "--"]


def test_a_clean_run_leaves_one_compressed_file(mpi):
    result = record(*mpi.scenario(2, "ring", 5))
    assert files() == [PROFILE]
    assert Path(PROFILE).stat().st_size < 4096
    assert traffic() == RING
    assert result.stdout == ""
    assert "Parallel efficiency" in result.stderr


def test_inside_the_launcher(mpi):
    result = run(*mpi.launcher(2), *INSIDE, mpi.scenarios, "ring", 5)
    assert files() == [PROFILE]
    assert traffic() == RING
    assert result.stderr.count("Parallel efficiency") == 1


def test_the_probe_alone_writes_the_profile(mpi):
    run(*mpi.scenario(2, "ring", 5), env={"LD_PRELOAD": SHIM})
    (profile,) = files()
    assert traffic(profile) == RING
    assert Path(profile).stat().st_size < 4096
    assert table("calls", path=profile)[0]["site"].startswith("scenarios.c:")


@pytest.mark.parametrize("inside", [False, True])
def test_default_names_never_collide(mpi, inside):
    program = [mpi.scenarios, "ring", 5]
    ours = [PERFLOOM, "record", "--"]
    command = [*mpi.launcher(2), *ours, *program] if inside else [*ours, *mpi.launcher(2), *program]
    Path("a").mkdir(), Path("b").mkdir()  # Open MPI's own session folders would collide
    with started(*command, env={"TMPDIR": Path("a").resolve()}) as concurrent:
        run(*command, env={"TMPDIR": Path("b").resolve()})
        assert concurrent.wait(60) == 0
    run(*command)
    profiles = files()[2:]
    assert len(profiles) == 3
    for name in profiles:
        assert re.fullmatch(r"scenarios-\d{8}-\d{6}(-\d)?\.perfloom", name)
        assert traffic(name) == RING


def test_each_job_of_a_script_gets_a_file(mpi):
    first, second = (" ".join(map(str, mpi.scenario(2, "ring", n))) for n in (5, 7))
    record("sh", "-c", f"{first}; sleep 0.1; {second}")
    assert [count("MPI_Sendrecv", name) for name in (PROFILE, "run-2.perfloom")] == [10, 14]


def test_spawned_children_get_their_own_file(openmpi):
    record(*openmpi.scenario(1, "spawn"), env={"OMPI_MCA_btl": "self,tcp"})
    assert sorted(row["ranks"] for row in table("runs", path=".")) == ["1", "2"]


def test_any_output_name(mpi):
    name = "a b;$(c) 'd\" %s.perfloom"
    perfloom("record", "-o", name, "--", *mpi.scenario(2, "ring", 5))
    assert files() == [name]
    assert traffic(name) == RING


@pytest.mark.parametrize("options", [[], ["-x", "HOME"], ["--mca", "mca_base_env_list", "HOME"], None])
def test_other_hosts(openmpi, mpich, options):
    ssh = Path("ssh").resolve()
    ssh.write_text(
        '#!/bin/sh\nwhile [ "${1#-}" != "$1" ]; do shift; done\n'
        f'mkdir -p "{ssh}.$1"; host=$1; shift\n'
        f'exec env -i PATH="$PATH" TMPDIR="{ssh}.$host" sh -c "$*"\n'
    )
    ssh.chmod(0o755)
    hosts = "127.0.0.2,127.0.0.3"
    if options is None:
        mpi, options = mpich, ["-launcher", "ssh", "-launcher-exec", ssh, "-iface", "lo", "-hosts", hosts]
    else:
        mpi, options = openmpi, ["--mca", "plm_rsh_agent", ssh, "--host", hosts, *options]
    record(*mpi.launcher(2, *options), mpi.scenarios, "ring", 5, env={"OMPI_MCA_btl": "self,tcp"})
    assert len(list(Path().glob("ssh.127.*"))) == 2
    assert traffic() == RING


@pytest.mark.parametrize("bare", [0, 1])
def test_ranks_without_the_probe_hang_nobody(mpi, bare):
    parts = [[mpi.scenarios, "ring", 5], [mpi.scenarios, "ring", 5]]
    parts[bare][:0] = ["env", "-u", "LD_PRELOAD"]
    record(*mpi.launcher(1), *parts[0], ":", "-n", 1, *parts[1])
    summary = report()
    assert (summary["complete"], summary["ranks"], summary["load_balance"]) == (False, 2, None)
    assert any(f"Nothing was recorded of rank {bare}" in warning for warning in summary["warnings"])
    (from_bare,) = table("traffic", "--where", f"source = {bare}")
    assert (from_bare["bytes"], from_bare["received_bytes"]) == ("", "500")


@pytest.mark.parametrize("death", [-3, signal.SIGKILL, signal.SIGSEGV])
def test_counts_survive_death(mpi, death):
    assert record(*mpi.scenario(2, "stuck", int(death)), status=None).returncode != 0
    assert table("runs")[0]["complete"] == "false"
    assert (count("MPI_Barrier"), count("MPI_Irecv")) == (50, 2)
    assert [row["last_call"] for row in table("ranks")] == ["MPI_Recv", "MPI_Abort" if death < 0 else ""]


def test_ranks_that_die_just_after_their_launcher_returns_are_packed(mpich):
    job = " ".join(map(str, mpich.scenario(2, "stuck", 0)))
    record("sh", "-c", f"{job} >out & until grep -qs stuck out; do sleep 0.05; done; (sleep 0.3; kill $!) &")
    assert files() == ["out", PROFILE]
    assert count("MPI_Barrier") == 50


def test_a_running_job_is_read_under_its_name_despite_an_older_profile(mpi):
    record(*mpi.scenario(2, "ring", 5))
    with started(*mpi.launcher(2), *INSIDE, mpi.scenarios, "stuck", 0) as job:
        assert job.stdout.readline() == "stuck\n"
        assert any("rank 0 in MPI_Recv" in warning for warning in report()["warnings"])
        assert count("MPI_Barrier") == 50


def test_no_environment_but_performance_settings_is_stored(mpi):
    secrets = {"API_TOKEN": "s3cret", "OMP_SECRET": "s3cret", "OMP_NUM_THREADS": 2}
    with started(PERFLOOM, "record", "--", *mpi.scenario(2, "stuck", 0), env=secrets) as job:
        job.stdout.readline()
        stored = b"".join(path.read_bytes() for path in Path().glob("*.spool/*"))
    assert b"OMP_NUM_THREADS" in stored
    assert b"s3cret" not in stored
    assert b"PATH" not in stored


def test_lines_are_kept_when_the_program_is_gone_and_never_taken_from_another_build(openmpi):
    shutil.copy(openmpi.scenarios, "app")
    record(*openmpi.launcher(1), "./app", "ring", 1)
    run(
        *openmpi.launcher(1), "./app", "ring", 1, env={"LD_PRELOAD": SHIM, "PERFLOOM_OUTPUT": "bare.perfloom"}
    )
    shutil.copy(openmpi.build("scenarios.c", "-O0"), "app")
    assert table("calls")[0]["site"].startswith("scenarios.c:")
    assert table("calls", path="bare.perfloom")[0]["site"].startswith("app+0x")


@pytest.mark.parametrize(
    "flags", [("-no-pie", "-fno-pic"), ("-Wl,--build-id=none",), ("-fsanitize=address",)]
)
def test_ways_of_building(openmpi, flags):
    program = openmpi.build("scenarios.c", *flags)
    record(*openmpi.launcher(2), program, "ring", 5, env={"ASAN_OPTIONS": "detect_leaks=0"})
    assert traffic() == RING
    assert table("calls", "--columns", "function")[0]["function"] == "ring"


def test_mpi_loaded_late_and_locally(mpi):
    plugin = mpi.build("scenarios.c", "-shared", "-fPIC")
    script = f"import ctypes as c; c.CDLL('{plugin}').main(3, (c.c_char_p * 4)(b'x', b'ring', b'5', None))"
    record(*mpi.launcher(2), "python3", "-c", script)
    assert traffic() == RING


def test_the_example_shows_its_imbalance(mpi):
    record(*mpi.launcher(2), mpi.build(str(ROOT / "examples/halo.c"), "-lm"), 200)
    assert traffic() == {(0, 1): (200, 819200), (1, 0): (200, 819200)}
    assert report()["sections"]["load_balance"]["tables"]["times"]["rows"][1]["max_rank"] == 0
