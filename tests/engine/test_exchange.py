import csv
import io

import numpy as np
import pytest
import scipy.sparse
import torch
from sklearn.datasets import make_moons
from sklearn.metrics import normalized_mutual_info_score
from sklearn.neighbors import kneighbors_graph

from eigenscope.engine.errors import InputError
from eigenscope.engine.exchange import of_matrix, of_values, on_host
from eigenscope.engine.figures import listing
from eigenscope.engine.labelled import Labelled
from eigenscope.engine.matrix import montage
from eigenscope.engine.numbers import write_csv, write_npz
from eigenscope.engine.readers.labelled import read_labelled
from eigenscope.engine.sources import Source
from eigenscope.values import apart, lab_for

LABELS = ["=1+1", 'a "b", c', "猫\n"]


def sent(pictured, lab, matrix, **settings):
    return pictured(lab, Source.holding(matrix), **settings)


def written(write, numbers):
    write(numbers, file := io.BytesIO())
    return file.getvalue()


def test_an_attention_head_is_ranked_as_networkx_ranks_it(pictured):
    networkx = pytest.importorskip("networkx")
    attention = pictured("attention", text="the cat saw the dog")
    result = sent(pictured, "graph", of_matrix("Weights", attention.matrices["weights"]))
    theirs = networkx.pagerank(networkx.DiGraph(attention.arrays()["weights"]), tol=1e-12, max_iter=1000)
    np.testing.assert_allclose(result.arrays()["pagerank"], list(theirs.values()), atol=1e-6)
    assert result.arrays()["labels"].tolist() == ["the", "cat", "saw", "the", "dog"]


@pytest.mark.parametrize(("seed", "metric"), [(0, "cosine"), (1, "euclidean"), (2, "euclidean")])
def test_the_similarity_graph_is_scikit_learns(pictured, seed, metric):
    x = np.random.default_rng(seed).normal(5, 1, (150, 6))
    result = sent(pictured, "graph", of_values("x", x), neighbours=7, metric=metric)
    theirs = kneighbors_graph(x, 7, metric=metric)
    np.testing.assert_allclose(on_host(result.sendable()[0]).toarray(), (theirs + theirs.T).toarray() / 2)


def test_two_moons_fall_into_their_clusters(compute):
    x, moon = make_moons(400, noise=0.05, random_state=0)
    assert normalized_mutual_info_score(moon, compute("graph", x, clusters=2).arrays()["cluster"]) > 0.99


def test_faces_go_to_the_svd_and_their_codes_keep_names_and_people(pictured):
    faces = pictured("faces", components=9)
    codes, matrix = faces.sendable()
    pixels = faces.topic.basis.images.pixels
    values = sent(pictured, "matrix", matrix).arrays()["singular_values"]
    np.testing.assert_allclose(values[:9], np.linalg.svdvals(pixels.reshape(len(pixels), -1))[:9], rtol=1e-4)
    vectors = sent(pictured, "embeddings", codes).vectors
    assert vectors.x.shape == (144, 9)
    assert list(vectors.labels) == faces.topic.basis.images.names
    assert list(vectors.attributes["class"]) == faces.topic.basis.images.people
    again = sent(pictured, "faces", matrix, components=9)
    assert again.summary() == pytest.approx(faces.summary())


def test_hidden_activations_carry_their_classes_to_a_linear_probe(compute, pictured):
    trained = compute("network", dataset="circles", hidden=(16, 8), epochs=60)
    last = trained.sendable()[0]
    assert last.shape == (200, 8)
    assert sent(pictured, "network", last, hidden=(0,)).summary()["accuracy"] > 0.9
    assert compute("network", dataset="circles", hidden=(0,)).summary()["accuracy"] < 0.7


def test_item_factors_have_the_ratings_labs_neighbours(compute, pictured):
    ratings = compute("ratings", view="recommend")
    title = ratings.ratings.titles[ratings.chosen]
    found = sent(pictured, "embeddings", ratings.sendable()[0]).neighbours(title, 3)
    assert [label for label, _ in found] == [each["title"] for each in ratings.summary()["similar"][:3]]


def test_a_sparse_matrix_is_ratings_and_three_columns_are_vertices(compute):
    cells = scipy.sparse.random_array((30, 20), density=0.5, rng=0)
    assert compute("ratings", cells).summary()["ratings"] == cells.nnz
    points = np.random.default_rng(0).normal(size=(50, 3))
    np.testing.assert_array_equal(compute("mvp", points).arrays()["local"], points)
    with pytest.raises(InputError, match="not this 50 × 2 matrix"):
        compute("mvp", points[:, :2])


def test_images_side_by_side_become_a_row_each(device):
    images = torch.arange(30.0, device=device).view(5, 2, 3)
    matrix = of_matrix("x", montage("x", images, 3, list("abcde")))
    np.testing.assert_array_equal(on_host(matrix), np.arange(30).reshape(5, 6))


def test_what_is_too_big_is_refused_before_it_is_worked_out():
    huge = Labelled("Scores", (300_000, 32_768), pytest.fail)
    with pytest.raises(InputError, match=r"300,000 × 32,768, which is 39\.3 GB"):
        written(write_npz, huge)
    with pytest.raises(InputError, match="3 to 200,000 rows"):
        huge.require_comparable()


@pytest.mark.parametrize("kind", [np.float32, np.float64])
def test_csv_reads_back_exactly_and_labels_stay_text(kind):
    values = np.random.default_rng(0).normal(size=(3, 3)).astype(kind) * np.array([1e-12, 1, 1e15], kind)
    values[0, 1] = np.nan
    header, *rows = csv.reader(
        io.StringIO(written(write_csv, of_values("x", values, rows=LABELS, columns=LABELS)).decode())
    )
    assert header[1:] == [row[0] for row in rows] == ["'=1+1", *LABELS[1:]]
    np.testing.assert_array_equal(np.array([[cell or "nan" for cell in row[1:]] for row in rows], kind), values)
    assert written(write_csv, listing(["@a", "b"], [("-x", -1.5)])) == b"'@a,b\n'-x,-1.5\n"


def test_a_sparse_matrix_is_exported_as_entries_and_for_scipy():
    cells = scipy.sparse.csr_array(([2.5], ([1], [0])), (2, 2))
    matrix = of_values("x", cells, rows=["a", "b"], columns=["a", "b"])
    assert written(write_csv, matrix) == b'row,column,value\n"b","a",2.5\n'
    assert (scipy.sparse.load_npz(io.BytesIO(written(write_npz, matrix))) != cells).nnz == 0


def test_an_exported_matrix_opens_again_with_its_labels(compute, write):
    values = np.random.default_rng(0).uniform(size=(3, 3))
    path = write("m.npz", written(write_npz, of_values("x", values, rows=["a", "b", "c"])))
    np.testing.assert_array_equal(np.load(path)["values"], values)
    assert compute("embeddings", path).arrays()["labels"].tolist() == ["a", "b", "c"]
    assert compute("graph", path).summary()["edges"] == 9
    np.testing.assert_allclose(compute("matrix", path).arrays()["singular_values"], np.linalg.svdvals(values))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"eigenscope_matrix": 2}, "newer Eigenscope"),
        ({"shape": (10**12, 3)}, "damaged"),
        ({"rows": ["a"]}, "damaged"),
        ({"image_shape": (2, 2)}, "damaged"),
        ({"values": np.full((3, 3), "x")}, "damaged"),
    ],
)
def test_a_damaged_matrix_file_is_refused(changes, message, tmp_path):
    whole = dict(np.load(io.BytesIO(written(write_npz, of_values("x", np.eye(3), rows=LABELS)))))
    np.savez(tmp_path / "m.npz", **whole | changes)
    with pytest.raises(InputError, match=message):
        read_labelled(tmp_path / "m.npz").values()


def test_each_value_gets_the_lab_that_suits_it():
    with torch.device("cpu"):
        maps = torch.randn(2, 4, 6, 6).softmax(-1)
        suited = {
            "matrix": [
                torch.randn(5, 7),
                [[1, 2], [3, 4]],
                np.arange(4),
                torch.nn.Conv2d(3, 8, 3),
                scipy.sparse.eye(3, 4),
            ],
            "embeddings": [torch.randn(1, 100, 4), torch.nn.Embedding(10, 8)],
            "attention": [maps, maps[0, 0], (maps[:1], maps[:1]), {"q": maps, "k": maps}],
            "graph": [scipy.sparse.eye(3), torch.eye(3).to_sparse()],
            "faces": [np.zeros((5, 16, 12), np.uint8)],
        }
        for lab, values in suited.items():
            given = [value if isinstance(value, torch.nn.Module) else apart(value) for value in values]
            assert [lab_for(value, False) for value in given] == [lab] * len(values)
        with pytest.raises(InputError, match="a set is no tensor"):
            lab_for({1}, False)


def test_a_frames_header_and_index_are_never_data(compute):
    pd = pytest.importorskip("pandas")
    values = np.random.default_rng(0).integers(1, 9, (6, 3))
    wanted = np.linalg.svdvals(values - values.mean(0)) ** 2
    for columns in (None, [2019, 2020, 2021], pd.MultiIndex.from_product([["x"], ["mean", "min", "max"]])):
        for index in (None, pd.Index(100 * np.arange(6), name="step"), np.arange(6) / 7, list("abcdef")):
            frame = pd.DataFrame(values, index, columns)
            np.testing.assert_allclose(compute("matrix", frame).arrays()["singular_values"], np.linalg.svdvals(values))
            ratios = compute("embeddings", frame, standardize=False).arrays()["explained_variance_ratio"]
            np.testing.assert_allclose(ratios, wanted / wanted.sum(), rtol=1e-5)
    edges = pd.DataFrame({"source": list("abc"), "target": list("bcb")}, [5, 7, 9])
    assert compute("graph", edges).summary()["top"][0]["node"] == "b"
    with pytest.raises(InputError, match=r"^Data frame: "):
        compute("network", edges, target="none")


def test_a_transition_matrix_ranks_as_its_graph_did(pictured, write):
    graph = pictured("graph", Source.at(write("e.csv", "from,to\na,hub\nb,hub\nhub,a\n")), view="power")
    path = write("p.npz", written(write_npz, of_matrix("P", graph.matrix[0])))
    ranks = [result.summary()["top"] for result in (graph, pictured("graph", Source.at(path)))]
    assert [(each["node"], pytest.approx(each["pagerank"])) for each in ranks[0]] == [
        (each["label"], each["pagerank"]) for each in ranks[1]
    ]


def test_values_that_would_mislead_are_refused(compute):
    for value, cause in ((np.ma.masked_greater(np.eye(3), 0), "masked"), (torch.empty(3, 3), "meta")):
        with pytest.raises(InputError, match=cause):
            compute("matrix", value)
