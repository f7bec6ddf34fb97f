import gzip
import unicodedata

import pytest

from eigenscope import InputError
from eigenscope.engine.errors import AmbiguousInputError
from eigenscope.engine.readers.edge_list import read_edge_list
from eigenscope.engine.readers.edges import Layout

CLEAN = "Source,Target,Weight\nZoë,NA,1.5\nNA,007,1250.25\n007,Zoë,2\n"
EDGES = [("Zoë", "NA", 1.5), ("NA", "007", 1250.25), ("007", "Zoë", 2)]
SAVED = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "aligned": CLEAN.replace(",", "   ").replace("\n", " \n"),
    "decimal comma": CLEAN.replace(",", ";").replace(".", ",").replace("1250", "1.250"),
    "thousands": CLEAN.replace("1250.25", '"1,250.25"'),
    "thousands gap": CLEAN.replace("1250", "1\u202f250"),
    "upper case": CLEAN.replace("Source,Target,Weight", "SOURCE, TARGET, WEIGHT"),
    "no header": CLEAN.partition("\n")[2],
    "cr": CLEAN.replace("\n", "\r"),
    "crlf and bom": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "utf-16": CLEAN.encode("utf-16"),
    "decomposed": unicodedata.normalize("NFD", CLEAN),
    "title": "Who writes to whom,,\n,,\n" + CLEAN,
    "plain title": "Who writes to whom\n\n" + CLEAN,
    "empty rows": CLEAN.replace("\nNA", "\n\n,,\n# a note\nNA"),
    "other order": "id,weight,to,from\n1,1.5,NA,Zoë\n2,1250.25,007,NA\n3,2,Zoë,007",
    "commented header": "# id,source,target,weight\n1,Zoë,NA,1.5\n2,NA,007,1250.25\n3,007,Zoë,2",
    "rival names": "source,from,to,value,edge_weight\nweb,Zoë,NA,9,1.5\nweb,NA,007,9,1250.25\nweb,007,Zoë\u00a0,9,2",
    "arrows": "Zoë -> NA 1.5\nNA -> 007 1250.25\n007 -> Zoë 2",
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
}


def listed(path, **choices):
    edges = read_edge_list(path, Layout(**choices))
    columns = [[edges.names[int(node)] for node in ends] for ends in (edges.sources, edges.targets)]
    return list(zip(*columns, *([] if edges.weights is None else [edges.weights]), strict=True))


@pytest.mark.parametrize("form", SAVED)
def test_a_file_as_people_save_it_reads_like_a_clean_one(write, form):
    assert listed(write("edges.csv", SAVED[form])) == EDGES


def test_gzip(write):
    assert listed(write("edges.csv.gz", gzip.compress(CLEAN.encode()))) == EDGES
    with pytest.raises(InputError, match="runcated"):
        listed(write("cut.csv.gz", gzip.compress(CLEAN.encode())[:-20]))


@pytest.mark.parametrize(
    "ids", [("7", "007"), ("10", "1000000000000000"), ("16", "0x10"), ("5", "+5"), ("#ml", "%C3%81")]
)
def test_ids_are_names(write, ids):
    a, b = ids
    assert listed(write("g", f"{a} {b}\n{b} {a}\n")) == [(a, b), (b, a)]


@pytest.mark.parametrize(
    ("name", "nodes", "edges", "directed", "weighted"),
    [
        ("asoiaf-all-edges.csv", 796, 2823, False, True),
        ("konect/out.arenas-jazz", 198, 2742, False, False),
        ("snap/email-Eu-core.txt", 1005, 25571, True, False),
        ("ldbc/example/example-directed.e", 10, 17, True, True),
    ],
)
def test_public_lists(data, name, nodes, edges, directed, weighted):
    read = read_edge_list(data / "graphs" / name, Layout())
    assert (len(read.names), len(read.sources)) == (nodes, edges)
    assert (read.directed, read.doubt, read.weights is not None) == (directed, "", weighted)


@pytest.mark.parametrize(
    ("content", "setting", "answer", "first"),
    [
        ("person,friend\na,b\nb,a", "header", True, ("a", "b")),
        ("Bank;Payer;To\nx;a;b\ny;b;a", "source_column", "Payer", ("a", "b")),
        ("from;to;weight\na;b;1,234\nb;a;2", "decimal", "comma", ("a", "b", 1.234)),
        ("2 1 1700000000\n1 2 1700000001", "weighted", False, ("2", "1")),
    ],
)
def test_an_ambiguous_file_names_the_setting_that_settles_it(write, content, setting, answer, first):
    path, known = write("g.csv", content), {} if setting == "header" else {"header": not content[0].isdigit()}
    with pytest.raises(AmbiguousInputError) as raised:
        listed(path, **known)
    assert raised.value.setting == setting
    assert answer in raised.value.answers.values()
    assert listed(path, **known, **{setting: answer})[0] == first


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("# nothing\n", "no line has two"),
        ("source,target\n", "no rows"),
        ("# c\n2 1\n\n1 2\n3", "line 5 has 1 value"),
        ("7\n2 1\n1 2\n", "line 1 has 1 value"),
        ("a,b\nb,a\nc,a,b\n", "line 3 has 3 values"),
        ("from,to\na,b\n\nb,\n", "line 4 has no node"),
        ('from,to\na,"b\nb,c\nc,a', "line 2 opens a quote"),
        ('from,to\na,"b\nb,c"\nc,a', "line 2 has a quote that runs on"),
        ("from,to\na,b\nfrom,to\nb,a", "line 3 repeats the header"),
        ("from,to\n1,2.0\n2,1.0", "2 and 2.0 would be two nodes"),
        ("2 1 1\n\n1 2 -3\n", "line 3: weight -3 is negative"),
        ("2 1 1\n1 2 NaN\n", "line 2: 'NaN' is not a finite number"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 4, "not a text file"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_bad_lists_name_the_line(write, content, message):
    with pytest.raises(InputError, match=f"g.txt: .*{message}"):
        listed(write("g.txt", content))


def test_comments_among_numbers_and_a_year_in_the_header(write):
    assert listed(write("g", "3 1 # first\n#2 1\n1 2\n")) == [("3", "1"), ("1", "2")]
    assert listed(write("g", "from,to,2020\na,b,1\n")) == [("a", "b")]


def test_a_windows_file_keeps_its_accents_and_says_how_it_was_read(write):
    path = write("g.csv", "from,to,count\nKöln,São Paulo,3\nMálaga,München,4\n".encode("cp1252"))
    assert listed(path) == [("Köln", "São Paulo"), ("Málaga", "München")]
    encoding, weights = read_edge_list(path, Layout()).notes
    assert "cp1252" in encoding
    assert "count could be the weight" in weights


@pytest.mark.parametrize(
    ("comment", "directed", "is_sure"),
    [
        ("# Undirected graph", False, True),
        ("# directed: false", False, True),
        ("# From an undirected graph\n# Directed graph", True, True),
        ("# not undirected", True, False),
    ],
)
def test_a_comment_settles_the_direction_only_when_it_is_plain(write, comment, directed, is_sure):
    read = read_edge_list(write("g", f"{comment}\n3 1\n1 2\n"), Layout())
    assert (read.directed, not read.doubt) == (directed, is_sure)
