import hashlib
import shutil
import threading
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest
from PIL import Image
from sklearn.decomposition import PCA
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

from eigenscope import InputError
from eigenscope.engine.devices import to_host
from eigenscope.engine.downloads import DOWNLOADS
from eigenscope.engine.explanation import Selection
from eigenscope.engine.readers.images import read_images
from eigenscope.engine.sources import Source

PEOPLE = np.arange(400) // 10


@pytest.fixture(scope="module")
def att(data):
    return data / "faces/att_faces", read_images(data / "faces/att_faces").pixels.reshape(400, -1).astype(np.float64)


def test_the_slider_reuses_the_fit_and_every_component_rebuilds_the_face(pictured, att):
    source = Source.at(att[0])
    few, every = (pictured("faces", source, components=k, face=17) for k in (3, 399))
    assert few.pca is every.pca
    _, rebuilt, original = to_host(every.figures()["rebuilding"].whole()).reshape(112, 3, 92).swapaxes(0, 1)
    np.testing.assert_allclose(rebuilt, original, atol=1e-4)
    terms, sheet = (
        sum(row[-1] for row in few.explain(Selection("rebuilding", 40, 30)).rows),
        few.figures()["rebuilding"],
    )
    assert sheet.value(40, 30) + terms == pytest.approx(sheet.value(40, 92 + 30), abs=1e-6)
    assert pictured("faces", source, variance=0.95).k == 190


@pytest.mark.parametrize("distance", ["euclidean", "cosine", "whitened"])
def test_a_split_matches_scikit_learn_and_the_pca_sees_training_images_only(compute, att, distance):
    result, is_known = compute("faces", att[0], train_per_person=5, distance=distance), np.arange(400) % 10 < 5
    model = PCA(40, whiten=distance == "whitened", svd_solver="full").fit(att[1][is_known])
    judge = KNeighborsClassifier(1, metric="cosine" if distance == "cosine" else "euclidean")
    guesses = judge.fit(model.transform(att[1][is_known]), PEOPLE[is_known]).predict(model.transform(att[1][~is_known]))
    np.testing.assert_array_equal(PEOPLE[result.arrays()["matched"]], guesses)
    np.testing.assert_allclose(result.arrays()["mean"].ravel(), model.mean_, atol=1e-6)
    assert distance != "euclidean" or result.summary()["accuracy"] == pytest.approx(0.885)
    assert all(check.passed for check in result.checks())


def test_cross_validation_matches_scikit_learn(pictured, att):
    result = pictured("faces", Source.at(att[0]), folds=10)
    pipeline = make_pipeline(PCA(40, svd_solver="full"), KNeighborsClassifier(1))
    guesses = cross_val_predict(pipeline, att[1].astype(np.float32), PEOPLE, cv=StratifiedKFold(10))
    np.testing.assert_array_equal(PEOPLE[result.arrays()["matched"]], guesses)
    assert result.summary()["accuracy"] == pytest.approx((guesses == PEOPLE).mean())
    assert result.summary()["accuracy"] >= 0.97
    assert to_host(result.figures()["confusion"].whole()).trace() == (guesses == PEOPLE).sum()


def test_known_people_are_named_and_strangers_and_noise_are_unknown(pictured, att, tmp_path):
    for person in range(1, 31):
        shutil.copytree(att[0] / f"s{person}", tmp_path / f"set/s{person}", ignore=shutil.ignore_patterns("10.pgm"))
    source = Source.at(tmp_path / "set")

    def photo(path):
        return pictured("faces", source, image=str(path), train_per_person=8).summary()["photo"]

    assert sum(photo(att[0] / f"s{n}/10.pgm")["person"] == f"s{n}" for n in range(1, 11)) >= 7
    assert sum(photo(att[0] / f"s{n}/1.pgm")["person"] is None for n in range(31, 41)) >= 6
    Image.fromarray(np.random.default_rng(0).integers(0, 256, (112, 92), np.uint8)).save(tmp_path / "noise.png")
    assert not photo(tmp_path / "noise.png")["is_face"]


def test_morphs_and_repairs(compute):
    ends = [compute("faces", view="mix", face=3, other=50, morph=t).arrays()["mixed"] for t in (0, 0.25, 1)]
    np.testing.assert_allclose(ends[1], 0.75 * ends[0] + 0.25 * ends[2], atol=1e-5)
    for damage in ({"noise": 0.2}, {"cover": (0, 0.5, 1, 0.3)}):
        errors = compute("faces", **damage).summary()["errors"]
        assert errors["damaged"] > errors["projected"]
        assert errors["fitted"] < errors["damaged"] / 4
    with pytest.raises(InputError, match=r"written as 1=2\.5"):
        compute("faces", coefficients="u1")


def test_photos_with_no_names_work_for_all_but_recognition(compute, pictured, att, tmp_path):
    for number in range(1, 7):
        shutil.copyfile(att[0] / f"s{number}/1.pgm", tmp_path / f"IMG_{number:04}.pgm")
    assert compute("faces", tmp_path).summary()["people"] == 0
    assert "two people" in pictured("faces", Source.at(tmp_path), view="recognise").figures()["mistakes"]
    with pytest.raises(InputError, match="two people"):
        compute("faces", tmp_path, train_per_person=1)


def test_a_download_is_checked_and_kept(compute, data, tmp_path, monkeypatch):
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=data / "faces"))
    threading.Thread(target=server.serve_forever).start()
    monkeypatch.setattr("platformdirs.user_cache_path", lambda *_, **__: tmp_path)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    local = replace(DOWNLOADS["olivetti"], url=f"http://127.0.0.1:{server.server_port}/olivettifaces.mat", sha256="0")
    try:
        monkeypatch.setitem(DOWNLOADS, "olivetti", local)
        with pytest.raises(InputError, match="wrong checksum"):
            compute("faces", "olivetti")
        assert not list(tmp_path.iterdir())
        digest = hashlib.sha256((data / "faces/olivettifaces.mat").read_bytes()).hexdigest()
        monkeypatch.setitem(DOWNLOADS, "olivetti", replace(local, sha256=digest))
        compute("faces", "olivetti")
    finally:
        server.shutdown()
        server.server_close()
    assert compute("faces", "olivetti").summary()["people"] == 40


def test_a_face_enlarged_or_in_a_scene_is_still_recognised(pictured, att, tmp_path):
    pytest.importorskip("cv2")
    source, right = Source.at(att[0]), {"large": 0, "scene": 0}
    for person in range(1, 41, 5):
        face, scene = Image.open(att[0] / f"s{person}/1.pgm").resize((460, 560)), Image.new("L", (1600, 1200), 40)
        scene.paste(face, (700, 300))
        for name, image in (("large", face), ("scene", scene)):
            image.save(path := tmp_path / f"{name}{person}.png")
            nearest = pictured("faces", source, image=str(path), train_per_person=9).summary()["photo"]["nearest"]
            right[name] += nearest[0]["person"] == f"s{person}"
    assert right["large"] == 8
    assert right["scene"] >= 5
