import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image

from eigenscope.cli import main
from eigenscope.display import DEBIAN_PACKAGES
from tests.tiny_models import save_tiny

ROOT = Path(__file__).resolve().parents[2]
NAMES = {
    "mvp": ({"vertices", "triangles"}, {"local", "faces", "model", "view", "projection", "clip", "ndc"}),
    "attention": ({"tokens", "layers", "heads"}, {"token_ids", "weights"}),
    "rope": ({"rope_type", "pairing", "attention_factor"}, {"inverse_frequencies"}),
    "faces": ({"images", "people"}, {"mean", "components", "explained_variance_ratio"}),
    "graph": ({"nodes", "edges", "top"}, {"nodes", "pagerank"}),
}


def python(*arguments, **environment):
    kept = {key: value for key, value in {**os.environ, **environment}.items() if value is not None}
    return subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True, env=kept, timeout=120)


def imported_by(arguments):
    script = "import sys, atexit; atexit.register(lambda: print(*sys.modules)); import eigenscope.__main__"
    run = python("-c", script, *arguments, DISPLAY=None)
    assert (run.returncode, run.stderr) == (0, "")
    return {name.partition(".")[0] for name in run.stdout.splitlines()[-1].split()}


@pytest.mark.parametrize("lab", NAMES)
def test_json_and_arrays_have_the_documented_names(lab, tmp_path, capsys):
    assert main([lab, "--json", "--arrays", str(tmp_path / "out.npz"), "--device", "cpu"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert report.keys() >= NAMES[lab][0]
    assert (report["device"], report["seconds"].keys()) == ("cpu", {"load", "compute"})
    assert 0 <= report["check"] < 1e-5
    with np.load(tmp_path / "out.npz", allow_pickle=False) as arrays:
        assert {name for name in arrays if arrays[name].size} >= NAMES[lab][1]


@pytest.mark.parametrize("lab", NAMES)
def test_figure(lab, tmp_path):
    assert main([lab, "--figure", str(tmp_path / "out.png")]) == 0
    picture = np.asarray(Image.open(tmp_path / "out.png").convert("RGB")).astype(int)
    assert (np.abs(picture - picture[0, 0]).max(axis=2) > 40).mean() > 0.03


def test_flags_reach_the_engine(tmp_path, write, capsys):
    out = tmp_path / "out.npz"
    assert main(["mvp", "--eye", "-1e1", "0", "0", "--target", "0", "0", "0", "--arrays", str(out)]) == 0
    with np.load(out) as arrays:
        assert arrays["view"][2].tolist() == [-1, 0, 0, -10]
    text = write("text.txt", "the dog sat".encode("utf-16"))
    assert main(["attention", str(save_tiny(tmp_path / "tiny")), "--text-file", str(text), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["tokens"] == ["the", "dog", "sat"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["mvp", "nowhere.obj", "--json"], "nowhere.obj: No such file"),
        (["nowhere.obj"], "nowhere.obj: No such file"),
        (["mvp", "g.txt", "--json"], "g.txt: this is not a mesh"),
        (["faces", "g.txt", "--json"], "g.txt: this is a single file"),
        (["rope", "g.txt", "--json"], "g.txt: this is not a model's config"),
        (["attention", ".", "--json"], "no config.json"),
        (["attention", "./nowhere", "--json"], "No such file"),
        (["graph", ".", "--json"], "this is a folder"),
        (["graph", "g.txt", "--json"], "Answer with --no-directed or --directed"),
        (["graph", "--damping", "nan", "--json"], "damping cannot be nan"),
        (["graph", "g.txt", "--directed", "--arrays", "g.txt"], "would be overwritten"),
        (["graph", "--arrays", "no/out.npz"], "there is no folder"),
        (["graph", "--figure", "out.doc"], r"\.png"),
        (["faces", "--figure", "out.gif"], "nothing plays"),
        (["faces", "--figure", "out.svg", "--panel", "none"], "no panel 'none'; the lab has rebuilding"),
        (["faces", "--figure", "out.svg", "--panel", "confusion"], "nothing to show"),
        (["faces", "--look", "{"], "--look cannot be read"),
    ],
)
def test_bad_input_exits_2_and_names_the_cause(arguments, message, write, monkeypatch, capsys):
    monkeypatch.chdir(write("g.txt", "1 2\n2 3\n").parent)
    assert main(arguments) == 2
    printed = capsys.readouterr()
    assert re.search(message, printed.err)
    assert not printed.out


def test_a_missing_device_is_named(monkeypatch, capsys):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert main(["rope", "--json", "--device", "cuda"]) == 2
    assert "cuda is not available" in capsys.readouterr().err


def test_help_imports_neither_torch_nor_qt_and_json_no_qt():
    assert not imported_by(["graph", "--help"]) & {"torch", "PySide6", "vispy"}
    assert not imported_by(["mvp", "--json"]) & {"PySide6", "vispy"}


def test_the_window_is_painted_before_torch_is_imported_and_closes_cleanly(write, tmp_path):
    script = """
import sys
from PySide6.QtCore import QTimer
from eigenscope import cli, opening, window
window.Window.paintEvent = lambda self, event: print("painted", "torch" in sys.modules)
def remember(self, lab, source):
    print("opened", lab.name, source.name)
    QTimer.singleShot(300, self.parent().window().close)
opening.Opener._remember = remember
sys.exit(cli.main(sys.argv[1:]))
"""
    run = python("-c", script, write("edges.csv", "from,to\na,b\n"), XDG_CONFIG_HOME=str(tmp_path))
    assert run.returncode == 0, run.stderr
    assert run.stdout.startswith("painted False")
    assert "opened graph edges.csv" in run.stdout


@pytest.mark.skipif(sys.platform != "linux", reason="these failures are Linux's")
@pytest.mark.parametrize(
    ("environment", "remedy"),
    [
        ({"DISPLAY": None, "WAYLAND_DISPLAY": None, "QT_QPA_PLATFORM": None}, "xvfb-run"),
        ({"QT_QPA_PLATFORM": "absent"}, "apt-get install"),
        ({"QT_XCB_GL_INTEGRATION": "none"}, "graphics driver"),
    ],
)
def test_a_missing_display_library_or_driver_gets_a_remedy(environment, remedy):
    run = python(ROOT / "main.py", **environment)
    assert run.returncode == 1
    assert remedy in run.stderr
    assert "Traceback" not in run.stderr


def test_the_remedy_lists_what_the_setup_script_installs():
    listed = re.search(r"packages=\((.*?)\)", (ROOT / "scripts/setup").read_text(), re.DOTALL)[1]
    assert listed.split() == DEBIAN_PACKAGES.split()


def test_what_a_worker_preloads_imports_no_qt():
    script = (
        "import sys; from eigenscope.labs import LABS; [lab.preload() for lab in LABS.values()]; print(*sys.modules)"
    )
    run = python("-c", script)
    assert "vispy.gloo" in run.stdout
    assert "PySide6" not in run.stdout


@pytest.mark.skipif(not shutil.which("Xvfb"), reason="Xvfb is not installed")
def test_a_figure_needs_no_display_but_says_so_when_it_needs_xvfb(tmp_path):
    arguments = (
        "-m",
        "eigenscope",
        "gemm",
        "--way",
        "outer",
        "--figure-size",
        "300",
        "200",
        "--figure",
        tmp_path / "a.gif",
    )
    bare = {"DISPLAY": None, "WAYLAND_DISPLAY": None, "QT_QPA_PLATFORM": None}
    run = python(*arguments, **bare)
    assert run.returncode == 0, run.stderr
    with Image.open(tmp_path / "a.gif") as film:
        assert (film.size, film.n_frames) == ((300, 200), 7)
    run = python(*arguments, **bare, PATH=str(tmp_path))
    assert run.returncode == 1
    assert "apt-get install xvfb" in run.stderr
