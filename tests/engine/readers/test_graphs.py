import datetime
import gzip
import json

import igraph
import networkx as nx
import numpy as np
import openpyxl
import pytest
import scipy.io
import scipy.sparse

from eigenscope import InputError
from eigenscope.engine.errors import AmbiguousInputError
from eigenscope.engine.readers.edges import Layout
from eigenscope.engine.readers.graphs import read_graph
from eigenscope.engine.sources import Source
from eigenscope.labs import labs_for


def listed(path, **choices):
    edges = read_graph(path, Layout(**choices))
    weights = np.ones(len(edges.sources)) if edges.weights is None else edges.weights
    return sorted(
        (edges.labels[a], edges.labels[b], w)
        for a, b, w in zip(edges.sources.tolist(), edges.targets.tolist(), weights, strict=True)
    )


@pytest.mark.parametrize(
    ("name", "nodes", "edges", "directed", "weighted", "top"),
    [
        ("polblogs.gml", 1490, 19090, True, False, "dailykos.com"),
        ("LesMiserables.gexf", 77, 254, True, True, None),
        ("lesmiserables.gml", 77, 254, False, True, "Valjean"),
        ("miserables.json", 77, 254, False, True, "Valjean"),
        ("football.gml", 115, 613, False, False, None),
        ("karate.graphml", 34, 78, False, False, "34"),
        ("mtx/karate.mtx", 34, 78, False, False, "34"),
        ("USAir97.net", 332, 2126, False, True, None),
    ],
)
def test_public_files(compute, data, write, name, nodes, edges, directed, weighted, top):
    path = data / "graphs" / name
    summary = compute("graph", path).summary()
    assert [summary[key] for key in ("nodes", "edges", "directed", "weighted")] == [nodes, edges, directed, weighted]
    assert top in (None, summary["top"][0].get("label", summary["top"][0]["node"]))
    assert labs_for(Source.at(path))[0].name == "graph"
    assert listed(write(f"{path.name}.gz", gzip.compress(path.read_bytes()))) == listed(path)
    with pytest.raises(InputError, match=path.name):
        listed(
            write(path.name, path.read_bytes()[: 300 if path.suffix == ".mtx" else 700])
            if path.suffix != ".net"
            else write(path.name, "*Vertices 2\n*Edges\n1 3")
        )


def test_pajek_and_gexf_rank_as_their_peers_read_them_and_keep_their_positions(compute, data):
    air = compute("graph", data / "graphs/USAir97.net", layout=True).arrays()
    theirs = igraph.Graph.Read_Pajek(str(data / "graphs/USAir97.net"))
    np.testing.assert_allclose(air["pagerank"], theirs.pagerank(weights="weight"), atol=1e-10)
    assert np.corrcoef(air["layout"][:, 1], theirs.vs["y"])[0, 1] == pytest.approx(-1)
    ours, theirs = (
        compute("graph", data / "graphs/LesMiserables.gexf").arrays(),
        nx.read_gexf(data / "graphs/LesMiserables.gexf"),
    )
    assert dict(zip(ours["nodes"], ours["pagerank"], strict=True)) == pytest.approx(
        nx.pagerank(theirs, tol=1e-14, max_iter=999)
    )


WRITERS = {
    "g.gml": nx.write_gml,
    "g.graphml": nx.write_graphml,
    "g.gexf": nx.write_gexf,
    "g.net": nx.write_pajek,
    "g.json": lambda graph, path: path.write_text(json.dumps(nx.node_link_data(graph))),
}


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize("kind", [nx.MultiGraph, nx.MultiDiGraph])
def test_what_networkx_writes(tmp_path, name, kind):
    graph = kind()
    graph.add_weighted_edges_from(
        [("Zoë & co", "007", 1e-5), ("007", "NA", 2.0), ("007", "NA", 3.0), ("NA", "NA", 1.0)]
    )
    graph.add_node("alone")
    WRITERS[name](graph, tmp_path / name)
    assert listed(tmp_path / name) == sorted(graph.edges(data="weight"))
    edges = read_graph(tmp_path / name, Layout())
    assert (len(edges.names), edges.directed) == (4, graph.is_directed())


def test_a_mixed_graph_keeps_each_edges_own_direction(compute, write):
    expected = nx.pagerank(nx.DiGraph(["12", "23", "32"]), tol=1e-14, max_iter=999)
    for path in (
        write("g.net", "*Vertices 3\n*Arcs\n1 2\n*Edges\n2 3"),
        write("g.csv", "Source,Target,Type\n1,2,Directed\n2,3,Undirected"),
    ):
        result = compute("graph", path)
        np.testing.assert_allclose(result.arrays()["pagerank"], list(expected.values()))
        assert result.checks()[0].passed


def test_matrices_in_every_form(tmp_path, write):
    dense = np.array([[0, 1.5, 0, 0, 0], [0, 0, 2, 0, 0], [1, 0, 0, 0, 0], [0, 0, 0, 4, 0], [0, 0, 0, 0, 0]])
    scipy.sparse.save_npz(tmp_path / "m.npz", scipy.sparse.csc_array(dense))
    np.save(tmp_path / "m.npy", dense)
    np.savetxt(tmp_path / "m.txt", dense)
    for name in ("m.npz", "m.npy", "m.txt"):
        assert listed(tmp_path / name) == [("0", "1", 1.5), ("1", "2", 2), ("2", "0", 1), ("3", "3", 4)]
    for matrix in (dense, scipy.sparse.coo_array(dense)):
        scipy.io.mmwrite(tmp_path / "m.mtx", matrix)
        assert listed(tmp_path / "m.mtx") == [("1", "2", 1.5), ("2", "3", 2), ("3", "1", 1), ("4", "4", 4)]
    for text in (",a,b\na,0,1.5\nb,2,0", "who;b;a\na;1,5;\nb;;2", '"a" "b"\n"a" 0 1.5\n"b" 2 0'):
        assert listed(write("m.csv", text)) == [("a", "b", 1.5), ("b", "a", 2)]
    assert listed(write("m.csv", ",7,8\n7,0,1\n8,0,0")) == [("7", "8", 1)]
    with pytest.raises(AmbiguousInputError, match="adjacency matrix"):
        listed(write("m.txt", "0 1 1\n1 0 1\n1 1 0"))


def test_negative_entries_open_only_unweighted(data):
    path = data / "graphs/mtx/west0067.mtx"
    with pytest.raises(InputError, match=r"line \d+: weight -0.27\d+ is negative") as raised:
        listed(path)
    line = int(str(raised.value).split("line ")[1].split(":")[0])
    assert " -" in path.read_text().split("\n")[line - 1]
    assert len(listed(path, weighted=False)) == 294


@pytest.mark.parametrize(
    "text",
    [
        "Date;From;To;Amount\n01.02.2024;a;b;1,5\n02.02.2024;b;c;2,25",
        "Datum;Von;An;Amount\n1 Feb 2024;a;b;1,5\n2 Feb 2024;b;c;2,25",
        "From;To;Payer;Payee;Amount\n2024-01-01;2024-02-01;a;b;1,5\n2024-01-01;2024-03-01 12:00;b;c;2,25",
    ],
)
def test_dates_never_become_nodes(write, text):
    assert listed(write("g.csv", text), weight_column="amount") == [("a", "b", 1.5), ("b", "c", 2.25)]
    assert listed(write("g.csv", "2/1/24\ta\tb\n2/2/24\tb\ta")) == [("a", "b", 1), ("b", "a", 1)]


def test_a_workbook(tmp_path):
    book, day = openpyxl.Workbook(), datetime.date(2024, 2, 1)
    for row in (
        ["Payments"],
        [],
        [None, "Date", "From", "To", "Weight"],
        [None, day, 10**15, "007", 1.5],
        [None, day, "007", "a\tb", 1234],
    ):
        book.active.append(row)
    book.save(tmp_path / "g.xlsx")
    assert listed(tmp_path / "g.xlsx") == [("007", "a\tb", 1234), ("1000000000000000", "007", 1.5)]
    book.create_sheet("More").append(["source", "target"])
    book.active.append([None, day, "x", "y", -1])
    book.save(tmp_path / "g.xlsx")
    with pytest.raises(AmbiguousInputError, match="which sheet"):
        listed(tmp_path / "g.xlsx")
    with pytest.raises(InputError, match="line 6: weight -1 is negative"):
        listed(tmp_path / "g.xlsx", sheet="Sheet")


def test_a_node_table_brings_labels_attributes_and_isolated_nodes(compute, data, write):
    graphs = data / "graphs"
    top = compute("graph", graphs / "asoiaf-all-edges.csv", nodes=str(graphs / "asoiaf-all-nodes.csv")).summary()[
        "top"
    ][0]
    assert top["label"] == top["node"].replace("-", " ")
    mail = compute(
        "graph", graphs / "snap/email-Eu-core.txt", nodes=str(graphs / "snap/email-Eu-core-department-labels.txt")
    )
    assert len(set(mail.edges.attributes["column 1"])) == 42
    edges = write("g.csv", "from,to\na,b")
    result = compute("graph", edges, nodes=str(write("n.csv", "Team;ID;Name\nx;b;Bo\ny;c;Cy")))
    assert (result.edges.labels[:], result.edges.attributes["Team"][:]) == (["a", "Bo", "Cy"], [None, "x", "y"])
    with pytest.raises(InputError, match="line 3 repeats the id a"):
        compute("graph", edges, nodes=str(write("n.csv", "id,team\na,x\na,y")))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("g.gml", "graph [\nnode [ id 1 ]\nedge [ source 1 target 1\nweight -2 ] ]", "line 3: weight -2 is negative"),
        ("g.gml", "graph [ node [ id 1 ] node [ id 1 ] ]", "two nodes have the id 1"),
        ("g.graphml", "<html/>", "not graphml"),
        ("g.json", '{"nodes": [], "links": [{"source": 1}]}', "lacks a source or a target"),
        ("g.mtx", "%%MatrixMarket matrix coordinate real general\n99999999999 99999999999 1\n1 1 1", "needs .* GB"),
        ("g.mtx", "%%MatrixMarket matrix coordinate real general\n2 3 1\n1 1 1", "is square"),
        ("g.net", "*Vertices 99999999999", "at most"),
        ("g.npz", "PK", "no square array"),
        ("g.xlsx", "PK", "damaged"),
    ],
)
def test_bad_files_name_the_cause(write, name, content, message):
    with pytest.raises(InputError, match=f"{name}: .*{message}"):
        listed(write(name, content))


@pytest.mark.parametrize(
    "dress",
    [
        lambda rows: ["0,1,2,3,4", *rows],
        lambda rows: ["a,b,c,d,e", *rows],
        lambda rows: [f"{row}," for row in rows],
        lambda rows: ['"","V1","V2","V3","V4","V5"', *(f'"{n}",{row}' for n, row in enumerate(rows, 1))],
        lambda rows: [
            ",a,b,c,d,e,Total",
            *(f"{n},{r},9" for n, r in zip("abcde", rows, strict=True)),
            "Total" + ",9" * 6,
        ],
    ],
    ids=["numbered header", "column names", "trailing commas", "R", "totals"],
)
def test_a_matrix_as_people_save_it(write, dress):
    matrix = np.random.default_rng(0).integers(0, 4, (5, 5))
    edges = read_graph(write("m.csv", "\n".join(dress([",".join(map(str, row)) for row in matrix]))), Layout())
    rebuilt = np.zeros((len(edges.names),) * 2)
    rebuilt[edges.sources, edges.targets] = edges.weights
    np.testing.assert_array_equal(rebuilt, matrix)


@pytest.mark.parametrize(
    ("text", "question"),
    [
        ("0.9,0.05,0.05\n0.1,0.8,0.1\n0.2,0.3,0.5", "an adjacency matrix"),
        (",Ann,Bob,Cy\nAnn,0,1,2\nbob,1,0,0\nCy,0,1,0", "'bob' does not"),
        ("citing,cited,year,month\n1001.2345,1002.1111,2010,4\n1002.1111,1003.5,2011,3", "which column"),
        ("a b 1700000000\nb c 0\nc a 1700000500\nc b 1700000900", "looks like times"),
    ],
)
def test_what_could_be_another_graph_is_asked_about(write, text, question):
    with pytest.raises(InputError, match=question):
        read_graph(write("g.csv", text), Layout())


def test_the_edge_lists_of_networkx(write):
    assert listed(write("g", "b a {'weight': 4}\na c {'weight': 0.5}")) == [("a", "c", 0.5), ("b", "a", 4)]
    assert listed(write("g", "2 1 {}\n1 3 {}")) == [("1", "3", 1), ("2", "1", 1)]
