"""The HTML report in a real browser."""

from pathlib import Path

from harness import record
from synthetic import entry, region, write_rank, write_stencil


def assert_every_chart_draws(page, figures):
    assert page.locator("figure").count() == figures
    for figure in page.locator("figure").all():
        for tab in figure.locator(".tabs button").all() or [None]:
            if tab:
                tab.click()
            figure.locator(".bars path, .scatterlayer path, .heatmaplayer image").first.wait_for(
                state="attached"
            )


def column(page, section, index):
    return page.locator(f"#{section} tbody td:nth-child({index})").all_text_contents()


def test_a_real_run(openmpi, show):
    record(*openmpi.launcher(3), openmpi.build("point_to_point.c"), env={"PERFLOOM_COUNTERS": "none"})
    page = show("run.perfloom")
    assert "on 3 ranks and spent" in page.inner_text(".answer")
    assert page.locator(".gauge").count() == 3
    assert all(site.startswith("point_to_point.c:") for site in column(page, "sites", 2))
    assert_every_chart_draws(page, 6)
    assert [section.get_attribute("id") for section in page.locator("section.empty").all()] == [
        "regions",
        "counters",
        "io",
    ]


def test_many_ranks_sort_filter_and_expand(show):
    page = show(write_stencil("big.spool", 11, 11, 11))
    assert_every_chart_draws(page, 8)
    assert "blocks of 6" in page.inner_text("#topology .chart")
    assert column(page, "ranks", 1)[0] == "5"

    page.click("#sizes th:has-text('Size')")
    assert column(page, "sizes", 2) == ["32,768 B"] * 2 + ["512 B"] * 2 + ["8 B"] * 3 + [""]
    page.click("#sizes th:has-text('Size')")
    assert column(page, "sizes", 2) == ["8 B"] * 3 + ["512 B"] * 2 + ["32,768 B"] * 2 + [""]

    assert len(column(page, "node_memory", 1)) == 12
    page.click("#node_memory .more")
    assert len(column(page, "node_memory", 1)) == 42
    page.fill("#node_memory input", "NODE0041")
    assert column(page, "node_memory", 1) == ["node0041"]


def test_names_stay_text(show):
    name = "<img src=x onerror=alert(1)><b>&amp;<!--<script>"
    for rank in range(2):
        records = [region(1, "</script>" + name, 1), entry("MPI_Send", 1, 0.1, 1 - rank, 8, region=1)]
        write_rank("odd.spool", rank, 2, 2, records, host=f"</script>{name}{rank}", program=name)
    page = show("odd.spool")
    assert page.inner_text("h1") == name
    assert column(page, "regions", 1)[1] == "</script>" + name
    assert f"</script>{name}0" in page.locator("#node_memory .xtick").all_text_contents()
    assert "</script>" + name in page.locator("#regions .treemap").text_content()
    assert page.locator("main img").count() == 0


def test_findings_open_the_page(show):
    host = "<img src=x>"
    for rank, waited in enumerate((0.001, 6)):
        write_rank("late.spool", rank, 2, 10, [entry("MPI_Allreduce", 100, waited, size=8)], host=host)
    page = show("late.spool")
    (card,) = page.locator("#summary .finding").all_inner_texts()
    assert card.startswith("1. Load imbalance")
    assert all(words in card for words in ("about 3.00 s", f"rank 0 on {host}", "MPI_Allreduce", "Remedy: "))
    assert page.inner_text(".answer").count("Remedy") == 1
    assert page.locator("main img").count() == 0


def test_a_run_without_calls_says_why_sections_are_empty(show):
    write_rank("idle.spool", 0, 1, 1, [])
    page = show("idle.spool")
    assert page.locator("section.empty").count() == 11
    assert all(page.locator("section.empty .lead").all_text_contents())
    assert_every_chart_draws(page, 1)


def test_benchmark_curves_variants_and_matrices(openmpi, show):
    Path("runs").mkdir()
    hosts = {"LD_PRELOAD": openmpi.saboteur, "RANKS_A_HOST": 1}
    curves = ("--filter", "mpi/(latency|bandwidth)/host", "--sizes", "1K:8K", "--iterations", 6)
    openmpi.bench(3, "mpi", *curves, "-o", "runs/<b>.json", variables=hosts)
    openmpi.bench(2, "halo", "--grid", "8,8,8", "--iterations", 6, "-o", "runs/halo.csv")
    page = show("runs")
    assert page.locator("#time .errorbar").count() > 0
    assert "host · <b>.json" in page.locator("#time .legendtext").all_text_contents()
    assert page.locator("#variants .legendtext").all_text_contents() == ["pack", "transfer", "unpack"]
    assert set(page.locator("#matrices .ytick").all_text_contents()) >= {"host0", "host1", "host2"}
    assert_every_chart_draws(page, 4)
