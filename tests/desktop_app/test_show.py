import copy
import gc
import os
import sys

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import torch
from jupyter_client.manager import start_new_kernel
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication
from transformers import AutoModelForCausalLM, AutoTokenizer

import eigenscope
from eigenscope import workspace
from eigenscope.labs import LABS
from eigenscope.preferences import Preferences
from eigenscope.window import Window
from tests.gui import settle, wait_until
from tests.tiny_models import save_tiny


@pytest.fixture
def shown(tmp_path, monkeypatch):
    monkeypatch.setattr("eigenscope.launch.Preferences", lambda: Preferences(tmp_path / "preferences.ini"))
    windows = []

    def shown(value, **options):
        windows.append(window := eigenscope.show(value, block=False, device="cpu", **options))
        wait_until(lambda: window.session.has_started)
        return window

    yield shown
    for window in windows:
        window.close()
        window.deleteLater()


def test_a_tensor_is_shown_as_it_was_and_python_is_left_alone(shown):
    before = (gc.isenabled(), sys.getswitchinterval(), torch.get_num_threads())
    x = torch.diag(torch.tensor([3.0, -2.0])).requires_grad_()
    window = shown(x, rank=1)
    with torch.no_grad():
        x *= 10
    assert settle(window).arrays()["singular_values"].tolist() == [3, 2]
    assert (x.requires_grad, x.grad) == (True, None)
    assert (gc.isenabled(), sys.getswitchinterval(), torch.get_num_threads()) == before


def test_sparse_matrices_frames_and_paths_open_with_their_labels(shown, write):
    links = scipy.sparse.csr_array([[0, 1, 0], [0, 0, 1], [0, 1, 0]])
    assert settle(shown(links, labels=["a", "b", "c"])).summary()["top"][0]["label"] == "b"
    frame = pd.DataFrame({"wide": [1, 2, 4.5], "high": [2, 1, 0.5]}, index=["x", "y", "z"])
    assert list(settle(shown(frame)).vectors.labels) == ["x", "y", "z"]
    assert settle(shown(write("e.csv", "from,to\na,b\n"), damping=0.5)).settings.damping == 0.5


@pytest.mark.parametrize(
    ("value", "options", "cause"),
    [
        (object(), {}, "is no tensor"),
        (np.eye(3), {"labels": ["a"]}, "1 labels for 3 rows"),
        (np.eye(4) * 2, {"lab": "mvp"}, "these do: attention, graph, embeddings, matrix"),
        (np.eye(3) * 2, {"colour": "red"}, "colour"),
        (np.eye(3) * 1j, {}, "real numbers"),
    ],
)
def test_bad_values_raise_before_any_window_opens(value, options, cause):
    with pytest.raises(eigenscope.InputError, match=cause):
        eigenscope.show(value, **options)


def test_a_live_model_is_untouched_even_during_a_pass_and_is_saved_as_a_capture(shown, tmp_path):
    folder = save_tiny(tmp_path / "tiny")
    model = AutoModelForCausalLM.from_pretrained(folder, attn_implementation="eager").train()
    weights, seen = copy.deepcopy(model.state_dict()), []
    model.base_model.register_forward_pre_hook(
        lambda *_: seen.append((model.training, model.config._attn_implementation))
    )
    model.base_model.kept = [model.get_input_embeddings().weight * 2]  # as a hook might keep an activation
    window = shown(model, text="the dog sat", layer=1)
    ours = settle(window).arrays()["weights"]
    assert set(seen) == {(True, "eager")}
    assert all(torch.equal(tensor, weights[name]) for name, tensor in model.state_dict().items())
    ids = AutoTokenizer.from_pretrained(folder)("the dog sat", return_tensors="pt")
    np.testing.assert_allclose(
        ours, model.eval()(**ids, output_attentions=True).attentions[1][0, 0].detach(), atol=1e-5
    )

    window.keeper.path = tmp_path / "work.eigenscope"
    window.commands["save_workspace"].trigger()
    settle(window)
    (saved,) = workspace.load(window.keeper.path).labs
    result, _ = LABS["attention"].picture(saved.document.source, saved.document.settings, "cpu", lambda *_: None, {})
    np.testing.assert_allclose(result.arrays()["weights"], ours, atol=1e-6)


def test_a_models_output_and_table_get_their_tokens(shown, tmp_path):
    folder = save_tiny(tmp_path / "tiny")
    model, tokenizer = (
        AutoModelForCausalLM.from_pretrained(folder, attn_implementation="eager"),
        AutoTokenizer.from_pretrained(folder),
    )
    ids = tokenizer("the dog sat", return_tensors="pt").input_ids
    output = model(ids, output_attentions=True)
    assert settle(shown(output, labels=ids, tokenizer=tokenizer)).summary()["tokens"] == ["the", "dog", "sat"]
    assert settle(shown(model.get_input_embeddings(), tokenizer=tokenizer)).vectors.labels[int(ids[0, 1])] == "dog"


def test_in_a_script_it_returns_when_the_window_is_closed(shown):
    def close():
        window = next(each for each in QApplication.topLevelWidgets() if isinstance(each, Window) and each.isVisible())
        settle(window)
        window.close()

    QTimer.singleShot(100, close)
    window = eigenscope.show(np.diag([2.0, 1.0]))
    assert not window.isVisible()
    assert window.session.shown.result.summary()["shape"] == [2, 2]
    window.deleteLater()


def test_a_jupyter_kernel_goes_on_while_the_window_works(tmp_path):
    homes = {name: str(tmp_path) for name in ("XDG_CONFIG_HOME", "IPYTHONDIR")}
    manager, client = start_new_kernel(env=os.environ | homes)

    def run(code):
        reply = client.execute(code, user_expressions={"answer": "answer"}, reply=True, timeout=100)["content"]
        assert reply["status"] == "ok", reply
        return reply["user_expressions"]["answer"]["data"]["text/plain"]

    try:
        assert run("import eigenscope, gc; w = eigenscope.show([[3, 0], [0, 4]]); answer = w.session.shown") == "None"
        wait_until(lambda: run("answer = w.status.check.text()[:1]") == "'✓'")
        assert (
            run("answer = gc.isenabled(), w.session.shown.result.arrays()['singular_values'].tolist()")
            == "(True, [4.0, 3.0])"
        )
        assert run("w.close(); answer = gc.isenabled()") == "True"
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
