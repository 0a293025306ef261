"""Runs the built program and real MPI jobs. Every test has its own working folder."""

import csv
import io
import json
import os
import signal
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("PERFLOOM_BUILD", ROOT / "build"))
PERFLOOM = BUILD / "bin/perfloom"
SHIM = BUILD / "lib/perfloom/libperfloom-shim.so"
PROGRAMS = ROOT / "tests/programs"
PROFILE = "run.perfloom"

# Shared memory and loopback only, and more ranks than cores.
os.environ.update(
    OMPI_ALLOW_RUN_AS_ROOT="1",
    OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1",
    OMPI_MCA_btl="self,vader",
    OMPI_MCA_pml="ob1",
    OMPI_MCA_oob_tcp_if_include="lo",
    OMPI_MCA_btl_tcp_if_include="lo",
    OMPI_MCA_rmaps_base_oversubscribe="1",
    PRTE_MCA_rmaps_default_mapping_policy=":oversubscribe",
    UCX_TLS="self,sm",
)


@contextmanager
def started(*command, env=None, **options):
    """A process in a group of its own, which ends with the block."""
    with subprocess.Popen(
        [str(word) for word in command],
        env=os.environ | {key: str(value) for key, value in (env or {}).items()},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        errors="replace",
        start_new_session=True,
        **options,
    ) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError, subprocess.TimeoutExpired):
                os.killpg(process.pid, signal.SIGTERM)
                process.wait(5)
            process.kill()


def run(*command, status=0, stdin="", timeout=180, **options):
    """`status=None` accepts any."""
    with started(*command, **options) as process:
        out, err = process.communicate(stdin, timeout=timeout)
    assert status in (None, process.returncode), f"status {process.returncode}\n{out}\n{err}"
    return subprocess.CompletedProcess(command, process.returncode, out, err)


def perfloom(*arguments, **options):
    return run(PERFLOOM, *arguments, **options)


def record(*command, **options):
    return perfloom("record", "-o", PROFILE, "--", *command, **options)


def table(view, *options, path=PROFILE):
    return list(csv.DictReader(io.StringIO(perfloom("table", path, "--view", view, *options).stdout)))


def report(path=PROFILE):
    return json.loads(perfloom("report", path, "--format", "json").stdout)


def count(call, path=PROFILE):
    return sum(int(row["count"]) for row in table("calls", path=path) if row["call"] == call)


def traffic(path=PROFILE):
    """(source, dest): (messages, bytes), once it is seen that senders and receivers agree."""
    rows = table("traffic", path=path)
    for row in rows:
        assert (row["messages"], row["bytes"]) == (row["received_messages"], row["received_bytes"]), row
    return {(int(r["source"]), int(r["dest"])): (int(r["messages"]), int(r["bytes"])) for r in rows}


def files():
    return sorted(path.name for path in Path().iterdir())


class Mpi:
    def __init__(self, name, folder):
        self.name = name
        self.folder = folder
        self.built = {}

    def launcher(self, ranks, *options):
        return [f"mpirun.{self.name}", "--bind-to", "none", *options, "-n", ranks]

    def build(self, source, *flags):
        if (source, flags) not in self.built:
            output = self.folder / str(len(self.built)) / Path(source).stem
            output.parent.mkdir()
            compiler = f"{'mpifort' if source.endswith('.F90') else 'mpicc'}.{self.name}"
            include = f"-I{ROOT}/probes/include"
            run(compiler, "-g", "-O1", "-w", "-pthread", include, PROGRAMS / source, "-o", output, *flags)
            self.built[source, flags] = output
        return self.built[source, flags]

    @property
    def scenarios(self):
        return self.build("scenarios.c")

    def scenario(self, ranks, *arguments):
        return [*self.launcher(ranks), self.scenarios, *arguments]

    def bench(self, ranks, group, *arguments, variables=None, **options):
        """`variables` reach only the ranks. Results go to bench.json."""
        settings = [f"{name}={value}" for name, value in (variables or {}).items()]
        command = [PERFLOOM, "bench", group, "-o", "bench.json", *arguments]
        return run(*self.launcher(ranks), "env", *settings, *command, **options)

    @property
    def saboteur(self):
        return self.build("saboteur.c", "-shared", "-fPIC")


def results(path="bench.json"):
    return json.loads(Path(path).read_text())["benchmarks"]


def cases(status="ok", path="bench.json"):
    return {entry["case"] for entry in results(path) if entry["status"] == status}
