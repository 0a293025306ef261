"""What `record` says when it cannot profile."""

from pathlib import Path

import pytest
from harness import PERFLOOM, PROFILE, ROOT, count, files, perfloom, record, run


def test_missing_program():
    assert "cannot run 'no-such-app': no such program" in record("no-such-app", status=2).stderr
    Path("job.sh").write_text("#!/bin/sh\n")
    assert "chmod +x" in record("./job.sh", status=2).stderr
    Path("job.sh").chmod(0o755)
    assert "write ./job.sh" in record("job.sh", status=2).stderr
    assert "command" in perfloom("record", status=2).stderr


@pytest.mark.parametrize("output", ["no/such/run.perfloom", "/proc/run.perfloom", "/dev/null", "x" * 250])
def test_unwritable_output_is_found_before_the_run(output):
    result = perfloom("record", "-o", output, "--", "touch", "ran", status=2)
    assert output in result.stderr
    assert "with -o" in result.stderr
    assert files() == []


def test_unwritable_output_inside_the_launcher_ends_the_job(mpi):
    result = run(
        *mpi.launcher(2), PERFLOOM, "record", "-o", "no/x", "--", mpi.scenarios, "ring", 1, status=None
    )
    assert result.returncode != 0
    assert "cannot write" in result.stderr


def test_only_a_profile_is_overwritten(openmpi):
    Path(PROFILE).write_text("precious")
    assert "is not a profile" in record("true", status=2).stderr
    Path(PROFILE).unlink()
    for calls in (1, 2):
        record(*openmpi.scenario(1, "ring", calls))
    assert count("MPI_Sendrecv") == 2
    stderr = record("true").stderr
    assert "no profile was written" in stderr
    assert "from an earlier run" in stderr


@pytest.mark.parametrize("flags", [["-static"], ["-static", "-s"], []])
def test_mpi_linked_into_the_program(openmpi, flags):
    Path("app.c").write_text(
        'int puts(const char*); int PMPI_Init() {return puts("MPI_Init");} int main() {}'
    )
    run("cc", "app.c", "-o", "app", *flags)
    assert "./app is statically linked" in record(*openmpi.launcher(1), "./app", status=2).stderr


def test_static_program_without_a_trace_of_mpi():
    Path("app.c").write_text("int main() {return 5;}")
    run("cc", "app.c", "-static", "-o", "app")
    assert "./app is statically linked" in record("./app", status=5).stderr


def test_a_wrong_probe_is_refused(openmpi):
    result = perfloom("record", "--mpi", "mpich", "--", *openmpi.scenario(2, "ring", 1))
    assert "this program uses openmpi" in result.stderr
    assert files() == []


@pytest.mark.parametrize("version", [-1, 1])
def test_a_probe_with_native_handles_refuses_the_standard_binary_interface(mpich, version):
    Path("abi.c").write_text(f"int PMPI_Abi_get_version(int* a, int* b) {{ *a = *b = {version}; return 0; }}")
    run("cc", "-shared", "-fPIC", "abi.c", "-o", "abi.so")
    stderr = record(*mpich.scenario(2, "ring", 1), env={"LD_PRELOAD": Path("abi.so").resolve()}).stderr
    assert ("built for another MPI" in stderr) == (version == 1)
    assert Path(PROFILE).exists() == (version == -1)


def test_an_unknown_mpi_runs_unprofiled_until_its_probe_is_built(mpich):
    Path("site").mkdir()
    Path("site/version.c").write_text(
        "char* strcpy(char*, const char*);\n"
        'int PMPI_Get_library_version(char* text, int* n) { strcpy(text, "Site MPI 1.0"); return *n = 0; }'
    )
    run("cc", "-shared", "-fPIC", "site/version.c", "-o", "site/libsite.so")
    site = Path("site").resolve()
    mpicc = site / "mpicc"
    mpicc.write_text(f'#!/bin/sh\nexec mpicc.mpich "$@" -Wl,--no-as-needed,-rpath,{site} -L{site} -lsite\n')
    mpicc.chmod(0o755)
    run(mpicc, "-w", f"-I{ROOT}/probes/include", ROOT / "tests/programs/scenarios.c", "-o", "site/app")
    job = [*mpich.launcher(2), "site/app", "ring", 4]

    stderr = record(*job).stderr
    assert stderr.count("Site MPI 1.0") == 1
    assert "perfloom build-probes" in stderr
    assert not Path(PROFILE).exists()

    assert "built for another MPI" in perfloom("record", "--mpi", "openmpi", "--", *job).stderr
    perfloom("record", "--mpi", "mpich", "-o", "forced.perfloom", "--", *job)
    assert count("MPI_Sendrecv", "forced.perfloom") == 8

    home = {"XDG_DATA_HOME": site / "data", "CMAKE_BUILD_TYPE": "None"}  # which compiles faster
    perfloom("build-probes", "--mpicc", mpicc, "--no-benchmarks", env=home)
    record(*job, env=home)
    assert count("MPI_Sendrecv") == 8
