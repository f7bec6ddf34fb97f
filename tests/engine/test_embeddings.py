import csv

import numpy as np
import pytest
import torch
from safetensors import safe_open
from sklearn.datasets import load_digits, load_iris
from sklearn.decomposition import PCA, TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.manifold import trustworthiness
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.preprocessing import scale

from eigenscope import InputError
from eigenscope.engine.devices import to_host
from eigenscope.engine.embeddings.subsets import rows_in, text_of
from eigenscope.engine.progress import silent
from eigenscope.engine.readers.hub import fetch
from eigenscope.engine.sources import Source


def test_penguins_match_scikit_learn(compute, data):
    with (data / "tables/penguins.csv").open() as file:
        rows = [[row[at] for at in (2, 3, 4, 5, 7)] for row in csv.reader(file)][1:]
    values = np.array([row for row in rows if "NA" not in row], float)
    for standardize, seen in ((None, scale(values)), (False, values)):
        result = compute("embeddings", data / "tables/penguins.csv", standardize=standardize, view="components")
        theirs, arrays = PCA().fit(seen), result.arrays()
        np.testing.assert_allclose(arrays["explained_variance_ratio"], theirs.explained_variance_ratio_, atol=1e-9)
        np.testing.assert_allclose(arrays["projection"], theirs.transform(seen)[:, :3], atol=1e-6)
        np.testing.assert_allclose(arrays["covariance"], np.cov(values.T), rtol=1e-9)
        np.testing.assert_allclose(to_host(result.figures()["correlation"].whole()), np.corrcoef(values.T), atol=1e-9)
        assert (result.summary()["rows"], result.summary()["dropped_rows"]) == (342, 2)


def test_scikit_learns_own_csv(compute, data):
    vectors = compute("embeddings", data / "tables/iris_sklearn.csv", standardize=False).vectors
    np.testing.assert_allclose(to_host(vectors.x), load_iris().data)
    assert vectors.attributes["class"][149] == "virginica"


@pytest.mark.parametrize(("seed", "centred", "mean"), [(0, False, 0), (1, True, 0), (2, True, 500), (3, False, 2)])
def test_neighbours_are_exact_and_the_callers_array_is_untouched(compute, seed, centred, mean):
    x = (np.random.default_rng(seed).normal(size=(9000, 12)) + mean).astype(np.float32)
    kept, seen = x.copy(), x - centred * x.mean(0, np.float64)
    cosines = cosine_similarity(seen[[77]], seen)[0]
    found = compute("embeddings", x, query="#77", centred=centred).summary()["neighbours"]
    assert [int(entry["label"]) for entry in found] == np.argsort(-cosines)[1:11].tolist()
    np.testing.assert_allclose([entry["cosine"] for entry in found], np.sort(cosines)[-2:-12:-1], atol=1e-4)
    np.testing.assert_array_equal(x, kept)


def test_a_zero_vector_has_no_cosine(compute, write):
    path = write("v.txt", "pad 0 0 0\na 1 2 3\nb -1 -2 -2\nc 3 1 1")
    result = compute("embeddings", path, query="a", compare="a, pad")
    assert [entry["label"] for entry in result.summary()["neighbours"]] == ["c", "b"]
    assert "zero vector has no cosine" in result.notes[0]
    assert np.isnan(result.arrays()["similarity"][0, 1])
    with pytest.raises(InputError, match="'pad' is a zero vector"):
        result.neighbours("pad")


def test_own_axes_isolating_and_tsne(compute):
    result = compute("embeddings", x_axis="he -> she")
    labels, along = result.vectors.labels, result.arrays()["projection"][:, 0]
    assert all(along[labels.find(a)] < along[labels.find(b)] for a, b in (("king", "queen"), ("uncle", "aunt")))
    digits = load_digits().data[:500]
    some = compute("embeddings", digits, isolate="10-99,200").arrays()
    theirs = PCA(3).fit(digits[[*range(10, 100), 200]])
    np.testing.assert_allclose(some["explained_variance_ratio"][:3], theirs.explained_variance_ratio_)
    assert some["labels"][-1] == "200"
    assert trustworthiness(digits, compute("embeddings", digits, method="tsne").arrays()["projection"]) > 0.985


@pytest.mark.parametrize("share", [0.0005, 0.5, 0.9999])
def test_any_set_of_rows_survives_as_text(share):
    rows = np.flatnonzero(np.random.default_rng(0).random(50_003) < share)
    np.testing.assert_array_equal(rows_in(text_of(rows), 50_003), rows)
    with pytest.raises(InputError, match="counted from 0 to 99"):
        rows_in(text_of(rows), 100)


def test_lsa_matches_scikit_learn_and_finds_the_topics(compute, write):
    random, topics = np.random.default_rng(0), ("cat dog horse mouse bird fish", "matrix vector rank norm basis trace")
    lines = [" ".join(random.choice(topics[number % 3 == 0].split(), 3)) + "." for number in range(60)]
    result = compute("embeddings", write("lines.txt", "\n".join(lines)), rank=4, query="a rank and a norm")
    theirs = TruncatedSVD(4, algorithm="arpack").fit_transform(TfidfVectorizer().fit_transform(lines))
    np.testing.assert_allclose(result.arrays()["vectors"], theirs, atol=1e-5)
    assert set(result.summary()["topics"][0][:6]) == set(topics[0].split())
    assert set(result.summary()["neighbours"][0]["label"][:-1].split()) <= set(topics[1].split())


def test_a_sentence_model_gives_its_published_similarities(compute, pretrained, write):
    path = write("s.txt", "The weather is lovely today.\nIt's so sunny outside!\nHe drove to the stadium.")
    result = compute(
        "embeddings", path, embedder=pretrained("sentence-transformers/all-MiniLM-L6-v2"), view="similarity"
    )
    # From the Sentence Transformers quickstart.
    np.testing.assert_allclose(result.arrays()["similarity"][[0, 0, 1], [1, 2, 2]], [0.6660, 0.1046, 0.1411], atol=1e-4)


def test_gpt2s_table(compute, pretrained):
    name = pretrained("openai-community/gpt2")
    result = compute("embeddings", name, query="cat")
    summary = result.summary()
    with safe_open(fetch(Source.model(name), "model.safetensors", silent), "np") as file:
        np.testing.assert_array_equal(to_host(result.vectors.x), file.get_tensor("wte.weight"))
    assert summary["query"] == [{"word": "cat", "rows": [" cat"], "also": ["cat"]}]
    assert {" cats", " dog"} <= {entry["label"] for entry in summary["neighbours"]}
    assert (summary["tied"], summary["parameter_share"]) == (True, 50257 * 768 / 124_439_808)
    assert result.neighbours("king - man + woman")[0][0] == " queen"
    term = result.space.term("котёнок")
    assert len(term.rows) > 3
    assert torch.allclose(term.vector, result.vectors.x[term.rows].mean(0))
    assert all(
        result.space.term(result.space.query_for(row)).rows == [row] for row in (*range(0, 50257, 501), 198, 220)
    )
    assert all(check.passed for check in result.checks())
