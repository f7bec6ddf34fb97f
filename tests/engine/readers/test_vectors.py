import gzip
import json

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet
import pytest
from safetensors.numpy import save_file

from eigenscope import InputError
from eigenscope.engine.devices import to_host
from eigenscope.engine.readers import word_vectors

WORDS = ['"', "#", "nan", "new york", "2008", "null", "route 66", "café", "%", "a,b", "'s", "NA"]
VALUES = np.random.default_rng(0).normal(size=(len(WORDS), 9)).round(4)
LINES = [" ".join([word, *map(str, row)]) for word, row in zip(WORDS, VALUES, strict=True)]


@pytest.fixture
def read(compute):
    def read(path, **settings):
        vectors = compute("embeddings", path, **settings).vectors
        return vectors.labels[:], to_host(vectors.x if vectors.raw is None else vectors.raw)

    return read


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("test_glove.txt", {"no_header": True}),
        ("word2vec_pre_kv_c", {}),
        ("euclidean_vectors.bin", {"binary": True}),
        ("lee_fasttext.vec", {}),
        ("pang_lee_polarity_fasttext.vec", {"encoding": "cp1252"}),
    ],
)
@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")  # gensim leaves a file open
def test_public_files_and_their_neighbours_match_gensim(compute, data, name, options):
    theirs = pytest.importorskip("gensim.models").KeyedVectors.load_word2vec_format(
        data / "embeddings" / name, **options
    )
    result, (a, b, c) = compute("embeddings", data / "embeddings" / name), theirs.index_to_key[30:33]
    assert result.vectors.labels[:] == theirs.index_to_key
    np.testing.assert_array_equal(to_host(result.vectors.x), theirs.vectors)
    for query, expected in ((a, theirs.most_similar(a)), (f"{a} - {b} + {c}", theirs.most_similar([a, c], [b]))):
        found = result.neighbours(query)
        np.testing.assert_allclose([cosine for _, cosine in found], [cosine for _, cosine in expected], atol=2e-6)
        assert found[0][0] == expected[0][0]


@pytest.mark.parametrize("piece", [200, 1 << 20])
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("v.txt", "\n".join(LINES)),
        ("v.vec", "12 9\n" + " \n".join(LINES) + " \n"),
        ("v.txt", "\ufeff" + "\r\n".join(LINES) + "\r\n\r\n"),
        ("v.txt", "\r".join(LINES)),
        ("v.txt", "\n".join(LINES).encode("utf-16")),
        ("v.txt.gz", gzip.compress("\n".join(LINES).encode())),
    ],
    ids=["glove", "fasttext", "windows", "cr", "utf-16", "gzip"],
)
def test_odd_words_stay_intact(read, write, monkeypatch, name, content, piece):
    monkeypatch.setattr(word_vectors, "_PIECE", piece)
    labels, values = read(write(name, content))
    assert labels == WORDS
    np.testing.assert_allclose(values, VALUES, atol=1e-6)


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ([*LINES, "cut 0.5 0.25"], "line 13 has 2 numbers"),
        ([*LINES, LINES[0] + " 0.5"], "line 13 has 10 numbers"),
        ([*LINES, "bad nan" + " 1" * 8], "line 13 has a value that is not a finite"),
        (["99 9", *LINES], "promises 99 rows and there are 12"),
    ],
)
def test_bad_vector_files_name_the_line(read, write, lines, message):
    with pytest.raises(InputError, match=message):
        read(write("v.txt", "\n".join(lines)))


def test_a_projector_pair_keeps_every_label(read, data, write):
    labels, values = read(data / "embeddings/projector_imdb/vecs.tsv")
    assert labels == (data / "embeddings/projector_imdb/meta.tsv").read_bytes().decode().split("\n")[:-1]
    np.testing.assert_allclose(values, np.loadtxt(data / "embeddings/projector_imdb/vecs.tsv"), atol=1e-7)
    path = write("v.tsv", "\n".join("\t".join(map(str, row)) for row in VALUES[:, :3]))
    assert read(path, labels=str(write("m.tsv", "n\tword\n" + "\n".join(f"1\t{word}" for word in WORDS))))[0] == WORDS
    with pytest.raises(InputError, match="2 labels, and there are 12 vectors"):
        read(path, labels=str(write("m.tsv", "a\nb\n")))


def test_arrays_parquet_and_workbooks(read, tmp_path):
    np.savez(tmp_path / "a.npz", vectors=VALUES, words=WORDS)
    pyarrow.parquet.write_table(pa.table({"word": WORDS, "embedding": VALUES.tolist()}), tmp_path / "a.parquet")
    book = openpyxl.Workbook()
    for row in (
        ["Measurements"],
        [],
        ["word", *"abcdefghi"],
        *([word, *row] for word, row in zip(WORDS, VALUES, strict=True)),
    ):
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    for name in ("a.npz", "a.parquet", "a.xlsx"):
        labels, values = read(tmp_path / name)
        assert labels == WORDS
        np.testing.assert_allclose(values, VALUES)
    save_file({"a": VALUES.astype(np.float16), "b": VALUES}, tmp_path / "a.safetensors")
    with pytest.raises(InputError, match="Which array"):
        read(tmp_path / "a.safetensors")
    np.testing.assert_allclose(read(tmp_path / "a.safetensors", tensor="a")[1], VALUES, atol=2e-3)


@pytest.mark.parametrize(
    "text",
    [
        "kind,mass,size\nx,3750,1.5\ny,950,2.25\nq,NA,1\nz,4100,0.5",
        "Survey\n\nid;kind;mass;size;when\n1;x;3.750;1,5;1.2.2020\n2;y;950;2,25;2.2.2020\n3;q;;1;3.2.2020\n4;z;4.100;0,5;4.2.2020",
        ',kind,mass,size\n0,x,"$3,750",1.5%\n1,y,$950,2.25%\n2,z,"$4,100",0.5%',
        "kind,2019,2020\nx,3750,1.5\ny,950,2.25\nz,4100,0.5",
    ],
)
def test_tables_as_people_save_them(compute, write, text):
    vectors = compute("embeddings", write("t.csv", text)).vectors
    np.testing.assert_array_equal(to_host(vectors.raw), [[3750, 1.5], [950, 2.25], [4100, 0.5]])
    assert vectors.attributes["kind"][:] == ["x", "y", "z"]


def test_a_slip_in_a_column_of_numbers_is_named(read, write):
    with pytest.raises(InputError, match=r"line 4: '3o' .* in column b"):
        read(write("t.csv", "a,b,c\n1,2,3\n2,5,1\n4,3o,2\n5,1,1"))


def test_a_column_of_lists_is_the_vector(read, write, tmp_path):
    records = [{"text": f"doc {n}", "n_tokens": n, "embedding": row} for n, row in enumerate(VALUES.tolist())]
    pyarrow.parquet.write_table(pa.Table.from_pylist(records), tmp_path / "t.parquet")
    write("t.jsonl", "\n".join(map(json.dumps, records)))
    write(
        "t.csv", "text,n_tokens,embedding\n" + "\n".join('{text},{n_tokens},"{embedding}"'.format(**r) for r in records)
    )
    for name in ("t.parquet", "t.jsonl", "t.csv"):
        labels, values = read(tmp_path / name)
        assert labels[3] == "doc 3"
        np.testing.assert_allclose(values, VALUES, atol=1e-6)


def test_numbered_nodes_are_labels_and_years_are_a_header(read, write):
    labels, values = read(
        write("n.emb", "\n".join(" ".join([str(40 - n), *map(str, row)]) for n, row in enumerate(VALUES)))
    )
    assert (labels[0], values.shape) == ("40", (12, 9))
    assert read(write("y.csv", "Country,1990,2000,2019\nA,1,5,2\nB,4,2,2\nC,3,3,9"))[0] == ["A", "B", "C"]
