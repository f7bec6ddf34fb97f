"""Graph formats that list nodes and edges with their attributes: GML, GraphML, GEXF, Pajek and node-link JSON."""

import html
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any
from xml.etree import ElementTree

from ..devices import CPU, require_memory
from ..errors import InputError
from .text import parse_json
from .words import is_count

Attributes = dict[str, Any]
_GML_TOKEN = re.compile(r'#[^\n]*|"[^"]*"|[\[\]]|[^\s\[\]"]+|"')
_PAJEK_TOKEN = re.compile(r'"[^"]*"|\S+')
_ANY_PAJEK_NODES = 500_000  # more are believed only of a file that is as many characters long
_MOST_ATTRIBUTES = 1000


@dataclass(frozen=True)
class Link:
    source: Any
    target: Any
    directed: bool
    attributes: Attributes
    line: int | None = None


@dataclass(frozen=True)
class Records:
    directed: bool  # of a graph with no edges
    nodes: list[tuple[Any, Attributes]] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)


def gml(text: str) -> Records:
    top: list[tuple[str, Any, int]] = []  # key, value, line
    stack, key, line, counted_to = [top], None, 1, 0
    for found in _GML_TOKEN.finditer(text):
        token = found[0]
        if token[0] == "#":
            continue
        line, counted_to = line + text.count("\n", counted_to, found.start()), found.start()
        if key is None and token == "]" and len(stack) > 1:
            stack.pop()
        elif token in (']"' if key else '[]"'):
            raise InputError(f"line {line}: {token} is out of place")
        elif key is None:
            key = token.lower()
        else:
            value: Any = [] if token == "[" else html.unescape(token.strip('"'))
            stack[-1].append((key, value, line))
            stack += [value] * (token == "[")
            key = None
    entries = next((value for name, value, _ in top if name == "graph" and isinstance(value, list)), None)
    if entries is None or len(stack) > 1:
        raise InputError("this is not GML, or it is cut short")
    records = Records(any(name == "directed" and value in ("1", "true") for name, value, _ in entries))
    for name, block, line in entries:
        if name in ("node", "edge") and isinstance(block, list):
            values = {key: value for key, value, _ in block if not isinstance(value, list)}
            drawn = [part for key, part, _ in block if key == "graphics" and isinstance(part, list)]
            values |= {key: value for part in drawn for key, value, _ in part if key in ("x", "y", "z")}
            if name == "node":
                records.nodes.append((values.pop("id", None), values))
            else:
                records.links.append(
                    Link(values.pop("source", None), values.pop("target", None), records.directed, values, line)
                )
    return records


def graphml(text: str) -> Records:
    root = _xml(text, "graphml")
    keys = {key.get("id"): key for key in root.iterfind("{*}key")}
    require_few_attributes(len(keys))
    names = {ident: key.get("attr.name") or ident or "" for ident, key in keys.items()}

    def values(element: ElementTree.Element, kind: str) -> Attributes:
        usual = {
            names[ident]: key.findtext("{*}default")
            for ident, key in keys.items()
            if key.get("for", "all") in (kind, "all")
        }
        given = {names.get(data.get("key")) or data.get("key", ""): data.text for data in element.iterfind("{*}data")}
        drawn = {"label": element.findtext("{*}data//{*}NodeLabel")}  # as yEd writes it
        return {name: value for part in (drawn, usual, given) for name, value in part.items() if (value or "").strip()}

    graph = _only_graph(root)
    if graph.find(".//{*}hyperedge") is not None:
        raise InputError("it has hyperedges, which join more than two nodes")
    records = Records(graph.get("edgedefault") != "undirected")
    records.nodes.extend((node.get("id"), values(node, "node")) for node in graph.iterfind(".//{*}node"))
    for edge in graph.iterfind(".//{*}edge"):
        directed = edge.get("directed", str(records.directed)).lower() in ("true", "1")
        records.links.append(Link(edge.get("source"), edge.get("target"), directed, values(edge, "edge")))
    return records


def gexf(text: str) -> Records:
    graph = _only_graph(_xml(text, "gexf"))
    declared = {(group.get("class"), key.get("id")): key for group in graph.iterfind("{*}attributes") for key in group}
    require_few_attributes(len(declared))

    def values(element: ElementTree.Element, kind: str) -> Attributes:
        keys = {ident: key for (owner, ident), key in declared.items() if owner == kind}
        found = {key.get("title", ""): key.findtext("{*}default") for key in keys.values()}
        found |= {name: element.get(name) for name in ("label", "weight") if name in element.attrib}
        for given in element.iterfind("{*}attvalues/{*}attvalue"):
            ident = given.get("for") or given.get("id")
            found[keys[ident].get("title", "") if ident in keys else ident or ""] = given.get("value")
        return found | {axis: at for place in element.iterfind("{*}position") for axis, at in place.attrib.items()}

    usual = graph.get("defaultedgetype", "undirected")
    records = Records(usual == "directed")
    records.nodes.extend((node.get("id"), values(node, "node")) for node in graph.iterfind(".//{*}node"))
    for edge in graph.iterfind(".//{*}edge"):
        records.links.append(
            Link(edge.get("source"), edge.get("target"), edge.get("type", usual) == "directed", values(edge, "edge"))
        )
    return records


def pajek(text: str) -> Records:
    nodes: dict[str, Attributes] = {}
    links: list[Link] = []
    section, row = "", 0
    for line, words in _pajek_lines(text):
        if words[0].startswith("*"):
            section, row = words[0].lower(), 0
            if section == "*vertices" and not nodes:
                most = max(_ANY_PAJEK_NODES, len(text))
                if len(words) < 2 or not is_count(words[1]) or int(words[1]) > most:
                    raise InputError(f"line {line}: *Vertices needs a count, of at most {most:,} in a file this long")
                require_memory(500 * int(words[1]), CPU, f"a graph of {int(words[1]):,} nodes")
                nodes = {str(number): {} for number in range(1, int(words[1]) + 1)}
            elif section in ("*vertices", "*partition", "*vector") or (section == "*network" and nodes):
                break  # a project file goes on with other things
        elif section == "*vertices" and words[0] in nodes:
            nodes[words[0]] = dict(zip(("label", "x", "y", "z"), words[1:], strict=False))
            if re.fullmatch(r"[\d.]+", y := nodes[words[0]].get("y", "")):
                nodes[words[0]]["y"] = f"-{y}"  # Pajek's y points down
        elif section in ("*arcs", "*edges") and len(words) > 1:
            weight = {"weight": words[2]} if len(words) > 2 and not words[2].isalpha() else {}
            links.append(Link(words[0], words[1], section == "*arcs", weight, line))
        elif section in ("*arcslist", "*edgeslist"):
            links += [Link(words[0], target, section == "*arcslist", {}, line) for target in words[1:]]
        elif section == "*matrix" and len(words) == len(nodes):
            row += 1
            cells = ((column, word) for column, word in enumerate(words, 1) if word.strip("0.") != "")
            links += [Link(row, column, True, {"weight": word}, line) for column, word in cells]
        elif section != "*network":
            raise InputError(f"line {line} does not belong under {section or 'any heading'}: is the file cut short?")
    if stray := next((link for link in links if not {str(link.source), str(link.target)} <= nodes.keys()), None):
        raise InputError(f"line {stray.line} names a vertex that is not among the {len(nodes):,}")
    return Records(False, list(nodes.items()), links)


def node_link(text: str) -> Records:
    whole = parse_json(text)
    whole = whole.get("elements", whole) if isinstance(whole, dict) else {}  # as Cytoscape nests them
    parts = (
        (whole.get("nodes", []), whole.get("links", whole.get("edges"))) if isinstance(whole, dict) else (None, None)
    )
    if not all(isinstance(part, list) and all(isinstance(entry, dict) for entry in part) for part in parts):
        raise InputError("node-link JSON has a list of nodes and a list of links or edges")
    nodes, links = ([_flat(entry) for entry in part or ()] for part in parts)
    records = Records(whole.get("directed") is True)
    ids = [node.pop("id", None) for node in nodes]
    if None in ids:  # D3's older form: links count the nodes from 0, or name them
        ids = [node.get("name", index) for index, node in enumerate(nodes)]
        ids = ids if len(set(ids)) == len(ids) else list(range(len(nodes)))
    ends = [(link.pop("source", link.get("from")), link.pop("target", link.get("to"))) for link in links]
    every = {end for pair in ends for end in pair}
    if not every <= set(ids) and all(type(end) is int and 0 <= end < len(ids) for end in every):
        ends = [(ids[source], ids[target]) for source, target in ends]
    records.nodes.extend(zip(ids, nodes, strict=True))
    records.links.extend(Link(*pair, records.directed, link) for pair, link in zip(ends, links, strict=True))
    return records


def require_few_attributes(count: int) -> None:
    """Every node gets a cell for each."""
    if count > _MOST_ATTRIBUTES:
        raise InputError(f"it has {count:,} kinds of attribute, and the limit is {_MOST_ATTRIBUTES:,}")


def _flat(entry: Attributes) -> Attributes:
    inner = {
        key: value
        for name in ("data", "position")
        if isinstance(entry.get(name), dict)
        for key, value in entry[name].items()
    }
    return {
        key: json.dumps(value) if isinstance(value, list | dict) else value
        for key, value in (entry | inner).items()
        if key not in ("data", "position")
    }


def _pajek_lines(text: str) -> Iterator[tuple[int, list[str]]]:
    number, counted_to = 1, 0
    for line in re.finditer(r"\S[^\n]*", text):
        number, counted_to = number + text.count("\n", counted_to, line.start()), line.start()
        if (words := _PAJEK_TOKEN.findall(line[0])) and not words[0].startswith("%"):
            yield number, [word.strip('"') for word in words]


def _xml(text: str, kind: str) -> ElementTree.Element:
    try:
        root = ElementTree.fromstring(text.lstrip())
    except ElementTree.ParseError as error:
        raise InputError(f"this is not XML, or it is cut short: {error}") from error
    if root.tag.rpartition("}")[2] != kind:
        raise InputError(f"this XML is not {kind}")
    return root


def _only_graph(root: ElementTree.Element) -> ElementTree.Element:
    graphs = root.findall("{*}graph")
    if len(graphs) != 1:
        raise InputError(f"the file holds {len(graphs)} graphs, and one is needed")
    return graphs[0]
