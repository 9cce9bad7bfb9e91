"""What `tree` found, as text, as JSON and as a page."""

from __future__ import annotations

import json
import re
from base64 import b64encode
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from topoguard.fields import Json
from topoguard.placement.amounts import number
from topoguard.problems import Problem
from topoguard.report import json as plain
from topoguard.report.terminal import paint, printable
from topoguard.wording import a_few_of, counted

_BAR = 10


class Stock(NamedTuple):
    nodes: int
    allocatable: dict[str, int]
    free: dict[str, int]
    # How much each holds of the resources that are counted.
    holders: Counter[str]
    # The nodes that take no pods for now, each with why.
    absent: dict[str, str]


class Branch(NamedTuple):
    """A domain or, with no children, a node."""

    level: str
    name: str
    stock: Stock
    children: Sequence[Branch] = ()


class Topology(NamedTuple):
    name: str
    levels: Sequence[str]
    root: Branch
    # The nodes outside it, each with the labels that it lacks.
    outside: Mapping[str, Sequence[str]]


class Workload(NamedTuple):
    name: str
    # The node of each pod.
    pods: Mapping[str, str]
    # Each split gang in words, with its pods.
    splits: Sequence[tuple[str, Sequence[str]]]


@dataclass(frozen=True)
class Chart:
    topologies: Sequence[Topology]
    nodes: Mapping[str, Branch]
    # The resources that are shown, as one sum.
    counted: Sequence[str]
    workloads: Sequence[Workload]
    notes: Sequence[str]
    problems: Sequence[Problem]

    @property
    def unit(self) -> str:
        return "cores" if self.counted == ["cpu"] else "GPUs"

    def amounts(self, stock: Stock) -> tuple[float, float]:
        """What is free, and what there is."""
        free, total = (
            sum(number(name, side.get(name, 0)) for name in self.counted)
            for side in (stock.free, stock.allocatable)
        )
        return round(free, 3), round(total, 3)


def as_text(chart: Chart) -> str:
    blocks = []
    for topology in chart.topologies:
        free, total = chart.amounts(topology.root.stock)
        summary = f"{counted(topology.root.stock.nodes, 'node')}, {free} of {total} {chart.unit} free"
        rows = [row for branch in topology.root.children for row in _rows(chart, branch, 1)]
        widths = [max((len(row[column]) for row in rows), default=0) for column in (0, 2)]
        lines = [
            f"{name:<{widths[0]}}  {bar}  {amount:>{widths[1]}} free  {rest}".rstrip()
            for name, bar, amount, rest in rows
        ]
        heading = f"{paint(printable(topology.name))} ({printable(' > '.join(topology.levels))}): {summary}"
        blocks.append("\n".join([heading, *lines, *map(printable, _outside(chart, topology))]))
    notes = [printable(f"note: {note}") for note in chart.notes]
    return "\n\n".join(filter(None, [*(blocks or ["No topology is in view."]), "\n".join(notes)]))


def as_json(chart: Chart) -> str:
    topologies = [
        {
            "name": each.name,
            "levels": each.levels,
            "outside": list(each.outside),
            "domains": list(map(_of_branch, each.root.children)),
        }
        for each in chart.topologies
    ]
    problems = list(map(plain.of_problem, chart.problems))
    return json.dumps({"topologies": topologies, "notes": chart.notes, "problems": problems}, indent=2)


def as_html(chart: Chart) -> str:
    """The data is JSON that the page only ever puts into text nodes, and its policy lets it load nothing."""

    def outline(branch: Branch) -> object:
        return [branch.name, list(map(outline, branch.children))] if branch.children else branch.name

    data = {
        "unit": chart.unit,
        "nodes": [
            [name, *chart.amounts(each.stock), each.stock.absent.get(name, ""), _holders(each.stock)]
            for name, each in chart.nodes.items()
        ],
        "topologies": [
            {
                "name": each.name,
                "levels": each.levels,
                "domains": list(map(outline, each.root.children)),
                "outside": list(each.outside.items()),
            }
            for each in chart.topologies
        ],
        "workloads": [[each.name, list(each.pods.items()), each.splits] for each in chart.workloads],
        "notes": [*chart.notes, *(f"could not be read: {problem}" for problem in chart.problems)],
    }
    parts = {
        name: Path(__file__).with_name(f"tree.{name}").read_text("utf-8") for name in ("html", "css", "js")
    }
    parts |= {
        f"{name}-hash": b64encode(sha256(parts[name].encode()).digest()).decode() for name in ("css", "js")
    }
    parts["data"] = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
    return re.sub(r"\{\{([a-z-]+)\}\}", lambda name: parts[name[1]], parts["html"]).rstrip()


def _rows(chart: Chart, branch: Branch, depth: int) -> Iterator[tuple[str, str, str, str]]:
    """Holders are named at the narrowest level, where they are few."""
    (free, total), stock = chart.amounts(branch.stock), branch.stock
    domains = [child for child in branch.children if child.children]
    used = round(_BAR * (1 - free / total)) if total else 0
    used = min(max(used, free < total), _BAR - (free > 0))
    remarks = [] if domains else [a_few_of([f"{name} ({amount:g})" for name, amount in _holders(stock)])]
    if not domains:
        remarks += [
            a_few_of([why if stock.nodes == 1 else f"{name} {why}" for name, why in stock.absent.items()])
        ]
    name = printable(f"{'  ' * depth}{branch.level} {branch.name or '(empty)'}")
    yield (
        name,
        "#" * used + "." * (_BAR - used),
        f"{free}/{total}",
        printable("; ".join(filter(None, remarks))),
    )
    for child in domains:
        yield from _rows(chart, child, depth + 1)


def _outside(chart: Chart, topology: Topology) -> Iterator[str]:
    """Those that have what is counted come first, so that a large pool of others cannot hide them."""
    groups: dict[tuple[bool, tuple[str, ...]], list[str]] = {}
    for name, lacking in topology.outside.items():
        groups.setdefault((not chart.amounts(chart.nodes[name].stock)[1], tuple(lacking)), []).append(name)
    for (is_bare, lacking), names in sorted(groups.items()):
        why = f"no label {', '.join(lacking)}" if lacking else "not selected"
        yield f"  outside, with {'no ' * is_bare}{chart.unit}: {a_few_of(names)} ({why})"


def _holders(stock: Stock) -> list[tuple[str, float]]:
    ordered = sorted(stock.holders.items(), key=lambda pair: (-pair[1], pair[0]))
    return [(name, int(amount) if amount == int(amount) else round(amount, 3)) for name, amount in ordered]


def _of_branch(branch: Branch) -> Json:
    stock = branch.stock
    allocatable, free = (
        {name: number(name, amount) for name, amount in sorted(side.items())}
        for side in (stock.allocatable, stock.free)
    )
    return {
        "level": branch.level,
        "name": branch.name,
        "nodes": stock.nodes,
        "allocatable": allocatable,
        "free": free,
        "holders": [{"name": name, "amount": amount} for name, amount in _holders(stock)],
        "unavailable": list(stock.absent),
        "domains": [_of_branch(child) for child in branch.children if child.children],
    }
