"""Reading and writing IPM's XML."""

from pathlib import Path
from xml.etree import ElementTree

import pytest
from harness import PROFILE, perfloom, record, report, table, traffic


def task(rank, is_full=True):
    hents = f"""<hash>
<hent call="MPI_Send" bytes="896" orank="{1 - rank}" region="2" count="3" >0.3 0.05 0.2</hent>
<hent call="MPI_Send" bytes="8" orank="{1 - rank}" region="1" count="1" >0.1 0.1 0.1</hent>
<hent call="MPI_Irecv" bytes="4096" orank="{1 - rank}" region="0" count="4" >0.1 0 0.1</hent>
<hent call="MPI_Wait" bytes="896" orank="0" region="0" count="4" >0.5 0 0.5</hent>
</hash>
"""
    return f"""<task ipm_version="2.0.6" mpi_rank="{rank}" mpi_size="2" stamp_init="86400.5" >
<host>node{rank}</host>
<perf wtime="4" utime="3" stime="0.5" mtime="1" gbyte="0.5" ></perf>
<cmdline realpath="/bin/app" >/bin/app <in && more </cmdline>
<env>PS1=<&
></env>
<regions>
<region label="a<b&c" nexits="1" wtime="2" mtime="0.4" id="1">
<func name="MPI_Send" count="4" bytes="2696" > 0.4 </func>
<regions>
<region label="inner" nexits="3" wtime="1" mtime="0.3" id="2">
<func name="MPI_Send" count="3" bytes="2688" > 0.3 </func>
</region>
</regions>
</region>
<region label="ipm_noregion" nexits="1" wtime="2" mtime="0.6" id="0">
<hpm>
<counter name="PAPI_DP_OPS" > {8 * 10**9 * (rank + 1)} </counter>
<counter name="PAPI_TOT_INS" > 300 </counter>
<counter name="PAPI_TOT_CYC" > 200 </counter>
</hpm>
<func name="MPI_Irecv" count="4" bytes="16384" > 0.1 </func>
<func name="MPI_Wait" count="4" bytes="3584" > 0.5 </func>
</region>
</regions>
{hents if is_full else ""}</task>
"""


def write_log(*tasks):
    declaration = '<?xml version="1.0" encoding="iso-8859-1"?>'
    Path("log.xml").write_text(f"{declaration}\n<ipm_job_profile>\n{''.join(tasks)}</ipm_job_profile>\n")
    return "log.xml"


def cells(view, columns, path="log.xml"):
    return sorted(tuple(row.values()) for row in table(view, "--columns", columns, path=path))


def test_a_log_gives_what_it_knows_and_no_more():
    write_log(task(1, is_full=False), task(0))
    assert cells("calls", "rank,region,call,peer,bytes,count") == [
        ("0", "", "MPI_Irecv", "1", "4096", "4"),
        ("0", "", "MPI_Wait", "", "", "4"),
        ("0", "a<b&c", "MPI_Send", "1", "8", "1"),
        ("0", "a<b&c/inner", "MPI_Send", "1", "896", "3"),
        ("1", "", "MPI_Irecv", "", "4096", "4"),
        ("1", "", "MPI_Wait", "", "", "4"),
        ("1", "a<b&c", "MPI_Send", "", "8", "1"),
        ("1", "a<b&c/inner", "MPI_Send", "", "896", "3"),
    ]
    assert cells("traffic", "source,dest,messages,bytes,received_bytes") == [("0", "1", "4", "2696", "")]
    assert cells("ranks", "rank,host,max_rss_bytes") == [("0", "node0", str(2**29)), ("1", "node1", "")]
    assert cells("runs", "command,start,complete") == [
        ("/bin/app <in && more", "1970-01-02T00:00:00Z", "true")
    ]
    summary = report("log.xml")
    assert any("For 1 of its 2 ranks" in warning for warning in summary["warnings"])
    assert summary["sections"]["load_balance"]["tables"]["memory"]["rows"][0]["total"] is None
    flops, cycles = summary["sections"]["counters"]["tables"]["rates"]["rows"]
    assert (flops["min"], flops["max"], flops["max_rank"], flops["total"]) == (2, 4, 1, 6)
    assert (cycles["mean"], cycles["total"]) == (1.5, None)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda text: text[: text.rindex("<hent") + 9], "cut short at line 64, after 1 of 2 ranks"),
        (lambda text: text.replace('wtime="4"', 'wtime="soon"'), "line 5: wtime is 'soon', and no number"),
        (lambda text: text.replace('mpi_rank="1"', 'mpi_rank="0"'), "two tasks of rank 0"),
        (lambda text: text.replace("</hpm>", "</hmp>"), "mismatched tag"),
    ],
)
def test_a_bad_log_is_refused_with_the_place(spoil, message):
    log = Path(write_log(task(0), task(1)))
    log.write_text(spoil(log.read_text()))
    error = perfloom("report", log, status=2).stderr
    assert "log.xml: " in error
    assert message in error


def test_a_written_log_is_valid_and_reads_back(openmpi):
    record(*openmpi.scenario(2, "regions"))
    perfloom("report", PROFILE, "--format", "ipm-xml", "-o", "log.xml")
    assert ElementTree.parse("log.xml").find("task/regions/region/regions/region").get("label") == "a<b&c"
    assert cells("regions", "path,visits") == cells("regions", "path,visits", PROFILE)
    assert report("log.xml")["mpi_fraction"] == pytest.approx(report()["mpi_fraction"])

    record(*openmpi.scenario(3, "ring", 5))
    perfloom("report", PROFILE, "-o", "log.xml")
    assert cells("traffic", "source,dest,messages,bytes") == sorted(
        tuple(map(str, pair + totals)) for pair, totals in traffic().items()
    )
    assert "its own input" in perfloom("report", "log.xml", "-o", "log.xml", status=2).stderr


def test_a_killed_run_stays_incomplete_as_a_log(openmpi):
    record(*openmpi.scenario(2, "stuck", 9), status=None)
    perfloom("report", PROFILE, "-o", "log.xml")
    assert (report("log.xml")["complete"], report("log.xml")["load_balance"]) == (False, None)
