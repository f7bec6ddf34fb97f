import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from huggingface_hub import constants
from safetensors.torch import load_file, save_file

from eigenscope import InputError
from eigenscope.engine.errors import Cancelled
from eigenscope.engine.readers.hub import fetch
from eigenscope.engine.sources import Source
from tests.tiny_models import save_tiny


@pytest.fixture
def folder(tmp_path):
    return save_tiny(tmp_path / "tiny")


@pytest.fixture
def hub(folder, tmp_path, monkeypatch):
    """A stand-in for huggingface.co on the loopback address, which serves one model, org/tiny."""

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            _, _, model, *_, name = self.path.split("/")
            exists = model == "tiny" and (folder / name).exists()
            body = (folder / name).read_bytes() if exists else b""
            self.send_response(200 if exists else 403 if model == "gated" else 404)
            if not exists:
                self.send_header(
                    "X-Error-Code", {"tiny": "EntryNotFound", "gated": "GatedRepo"}.get(model, "RepoNotFound")
                )
            self.send_header("X-Repo-Commit", "a" * 40)
            self.send_header("ETag", hashlib.sha256(body).hexdigest())
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            return body

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    thread = threading.Thread(target=server.serve_forever, args=(0.01,))
    thread.start()
    address = f"http://127.0.0.1:{server.server_port}"
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setattr(constants, "ENDPOINT", address)
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", address + "/{repo_id}/resolve/{revision}/{filename}")
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
    yield server
    server.shutdown()
    server.server_close()
    thread.join()


def test_a_model_is_downloaded_once_and_then_needs_no_network(compute, hub, monkeypatch):
    assert compute("attention", "org/tiny").summary()["heads"] == 4
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert compute("attention", "org/tiny").summary()["layers"] == 2
    with pytest.raises(InputError, match=r"org/other: .*no network"):
        compute("attention", "org/other")


@pytest.mark.parametrize(("name", "message"), [("org/tnyi", "no public model of that name"), ("org/gated", "gated")])
def test_a_misspelt_and_a_gated_model_have_their_own_messages(compute, hub, name, message):
    with pytest.raises(InputError, match=f"{name}: .*{message}"):
        compute("attention", name)


def test_a_download_reports_progress_and_can_be_cancelled(hub, folder):
    def cancel(activity, share):
        if share:
            raise Cancelled

    source, shares = Source.model("org/tiny"), []
    with pytest.raises(Cancelled):
        fetch(source, "model.safetensors", cancel)
    path = fetch(source, "model.safetensors", lambda activity, share: shares.append(share))
    assert path.read_bytes() == (folder / "model.safetensors").read_bytes()
    assert shares[-1] == 1


def test_damaged_weights_are_named(compute, folder):
    path = folder / "model.safetensors"
    whole = path.read_bytes()
    save_file(
        {name: value for name, value in load_file(path).items() if "0.self_attn.q_proj" not in name}, folder / "x"
    )
    (folder / "x").replace(path)
    with pytest.raises(InputError, match=r"lack 1 of the model's tensors, such as model\.layers\.0"):
        compute("attention", folder)
    path.write_bytes(whole[:9000])
    with pytest.raises(InputError, match="damaged or cut short"):
        compute("attention", folder)
    path.rename(folder / "pytorch_model.bin")
    with pytest.raises(InputError, match="pickled ones can run code"):
        compute("attention", folder)


def test_a_models_own_code_is_never_run(compute, folder):
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps({**config, "auto_map": {"AutoModel": "mine.Model"}}))
    (folder / "mine.py").write_text("raise SystemExit('this ran')")
    assert compute("attention", folder).summary()["layers"] == 2


def test_a_model_too_big_is_refused_before_its_weights_are_looked_for(compute, write):
    config = {"model_type": "llama", "hidden_size": 1 << 18, "num_hidden_layers": 8}
    with pytest.raises(InputError, match=r"float32 parameters needs [\d,.]+ GB"):
        compute("attention", write("huge/config.json", json.dumps(config)).parent)
