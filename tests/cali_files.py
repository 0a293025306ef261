"""Writes Caliper files from the description of the format alone."""

import json
import re
from pathlib import Path

TYPES = {"int": 1, "uint": 2, "string": 3, "double": 5}
VALUE, HIDDEN, NESTED, GLOBAL = 1, 128, 256, 512
AVG = "avg#inclusive#sum#time.duration"
ALIASES = {AVG: "Avg time/rank"}


def escaped(value):
    return re.sub(r"([\\,=])", r"\\\1", str(value)).replace("\n", "\\n")


def type_of(value):
    return "string" if isinstance(value, str) else "double" if isinstance(value, float) else "uint"


class CaliFile:
    def __init__(self, aliases=ALIASES):
        self.lines = []
        self.ids = {}
        self.aliases = aliases

    def node(self, attribute, data, parent=None):
        key = (attribute, data, parent)
        if key not in self.ids:
            self.ids[key] = 20 + 3 * len(self.ids)
            link = "" if parent is None else f",parent={parent}"
            self.lines.append(f"__rec=node,id={self.ids[key]},attr={attribute},data={escaped(data)}{link}")
        return self.ids[key]

    def attribute(self, name, kind, properties):
        parent = TYPES[kind]
        if "time.duration" in name and not name.endswith(".ns"):
            parent = self.node(self.attribute("attribute.unit", "string", 64), "sec", parent)
        if name in self.aliases:
            parent = self.node(self.attribute("attribute.alias", "string", 64), self.aliases[name], parent)
        return self.node(8, name, self.node(10, properties, parent))

    def record(self, path, values, labels=None):
        """`path` is a tuple of names, or their text with slashes between."""
        node = None
        for name in filter(None, path.split("/")) if isinstance(path, str) else path:
            node = self.node(self.attribute("region", "string", NESTED), name, node)
        for name, value in (labels or {}).items():
            node = self.node(self.attribute(name, type_of(value), 0), value, node)
        ids = [
            self.attribute(name, type_of(value), VALUE + HIDDEN * name.startswith("avg.sum"))
            for name, value in values.items()
        ]
        reference = "" if node is None else f",ref={node}"
        data = "=".join(map(escaped, values.values()))
        self.lines.append(f"__rec=ctx{reference},attr={'='.join(map(str, ids))},data={data}")

    def write(self, path, metadata=None):
        node = None
        for name, value in {"cali.caliper.version": "2.11.0", **(metadata or {})}.items():
            node = self.node(self.attribute(name, type_of(value), GLOBAL), value, node)
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_text("\n".join([*self.lines, f"__rec=globals,ref={node}"]) + "\n")
        return path


def write_cali(path, records, **metadata):
    """`records` maps each path to its inclusive time, or lists the arguments of CaliFile.record."""
    file = CaliFile()
    if isinstance(records, dict):
        records = [(name, {AVG: float(seconds)}) for name, seconds in records.items()]
    for record in records:
        file.record(*record)
    return file.write(path, metadata)


def write_json_split(path, columns, rows, nodes, **metadata):
    described = [
        {"is_value": name != "path", "attribute.alias": name, "attribute.unit": "sec" * ("time" in name)}
        for name in columns
    ]
    content = {"data": rows, "columns": columns, "column_metadata": described, "nodes": nodes, **metadata}
    Path(path).write_text(json.dumps(content, indent=1).replace("NaN", "nan"))
    return path
