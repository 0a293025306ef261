"""What is timed. One description gives both the command line and the Python call."""

from dataclasses import dataclass, field, replace

from suite import inputs as of
from suite import peers
from suite.inputs import Shape
from suite.peers import Peer

Option = str | int | bool | list[str] | Shape


@dataclass(frozen=True)
class Feature:
    title: str
    command: str
    shapes: tuple[Shape, ...]  # the last one is that which grows
    options: dict[str, Option] = field(default_factory=dict)
    output: str | None = None
    in_browser: bool = False  # what counts is the time in which its page is drawn
    peers: tuple[Peer, ...] = ()

    @property
    def is_in_python(self) -> bool:
        return bool(self.shapes) and self.command != "replay" and not self.in_browser

    @property
    def name(self) -> str:
        return f"{self.title}: {self.shapes[-1]}" if self.shapes else self.title


def each(
    title: str, command: str, shapes: list[Shape], output: str | None = None, **options: Option
) -> list[Feature]:
    return [Feature(title, command, (shape,), options, output) for shape in shapes]


def beside(features: list[Feature], *others: Peer) -> list[Feature]:
    """The peers take part in the first."""
    return [replace(features[0], peers=others), *features[1:]]


def view(name: str, shapes: list[Shape]) -> list[Feature]:
    return each(f"`table --view {name}`", "table", shapes, view=name)


FIT: dict[str, Option] = {"params": ["ranks", "size"], "metric": "time", "by": ["kernel"]}
TARPS_FIELDS = "custom_{ranks}_{size}"
TARPS_COLUMNS = ["region", "tuning", "ranks", "size", "Avg time/rank"]
PROFILES = [of.RANKS, of.PAIRS, of.SITES, of.NESTED, of.SPLITS]
STUDIES = [of.RUNS, of.REGIONS, of.METRICS, of.KEYS, of.PROFILES]

FEATURES = [
    *each("`report`", "report", [of.RANKS, of.RUNS, of.RECORDS, of.RESULTS]),
    *each("`report`, IPM log", "report", [of.IPM_LOG]),
    *each("`report --machine`", "report", [of.RANKS], machine=of.MACHINE),
    *each("`report`, HTML", "report", [*PROFILES, *STUDIES, of.RESULTS], "out.html"),
    *each("`report`, HTML", "report", [of.TARPS], "out.html", path_fields=TARPS_FIELDS),
    *(Feature("Its page, drawn", "report", (shape,), {}, "out.html", True) for shape in (of.RANKS, of.RUNS)),
    *view("regions", [of.RUNS, of.REGIONS, of.METRICS]),
    *view("records", [of.RECORDS]),
    *view("runs", [of.KEYS]),
    *view("ranks", [of.RANKS]),
    *view("calls", [of.RANKS, of.SITES]),
    *view("collectives", [of.SPLITS]),
    *view("traffic", [of.PAIRS]),
    *view("bench", [of.RESULTS]),
    *each("`table --per-rank`", "table", [of.NESTED], per_rank=True),
    *each("`table --where`", "table", [of.RANKS], view="calls", where=["bytes >= 4K"]),
    *each("`table --sort`", "table", [of.RANKS], view="calls", sort=["call", "seconds:desc"]),
    *each("`table --group-by`", "table", [of.RUNS, of.METRICS], group_by=["region", "problem_size"]),
    *each("`table --leaves --best`", "table", [of.REGIONS], leaves=True, best="tuning"),
    *each("`table -o '{region}.csv'`", "table", [of.RUNS], "out/{region}.csv"),
    *beside(each("`table`, CSV", "table", [of.JOBS, of.COLUMNS]), peers.PANDAS_READING),
    *beside(each("`table --group-by`, CSV", "table", [of.JOBS], group_by=["project"]), peers.PANDAS_GROUPS),
    *beside(
        each(
            "`table`, five columns",
            "table",
            [of.TARPS],
            leaves=True,
            columns=TARPS_COLUMNS,
            path_fields=TARPS_FIELDS,
        ),
        peers.CAT,
        peers.CALIPER,
    ),
    *beside(each("`table`, all columns", "table", [of.TARPS]), peers.THICKET),
    *(
        Feature("`compare`", "compare", (shape, shape))
        for shape in (of.RANKS, of.RUNS, of.REGIONS, of.RESULTS)
    ),
    *beside(
        each("`model`", "model", [of.KERNELS, of.SAMPLES], "out.json", **FIT),
        peers.SCIKIT_LEARN,
        peers.EXTRA_P,
    ),
    *each("`model`, HTML", "model", [of.KERNELS], "out.html", **FIT),
    *each("`model --suggest 8`", "model", [of.KERNELS], None, **FIT, suggest=8),
    Feature("`predict`", "predict", (of.MODEL, of.POINTS)),
    *each("`predict --fastest`", "predict", [of.MODELS], fastest="ranks", grid=["size=1M:64M"]),
    *beside(
        each("`cluster -k 8`, JSON", "cluster", [of.TALL], "out.json", k=8),
        peers.varclushi(8, "usual", "large"),
    ),
    *beside(
        each("`cluster -k 10`, JSON", "cluster", [of.WIDE, of.NOISE], "out.json", k=10),
        peers.varclushi(10, "usual"),
    ),
    *each("`cluster`, HTML", "cluster", [of.TALL, of.WIDE, of.RANKS, of.RUNS], "out.html"),
    *each("`replay --save-plan`", "replay", [of.RANKS, of.SPLITS], save_plan="out.plan"),
    Feature("`record`, start and end", "record -q -o out.perfloom -- true", ()),
    Feature("`bench`, start and end", "bench host --list", ()),
    Feature("`doctor`", "doctor", ()),
]
