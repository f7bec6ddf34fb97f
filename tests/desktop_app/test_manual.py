import re
from functools import partial
from pathlib import Path

import eigenscope
from eigenscope.labs import LABS
from eigenscope.preferences import Preferences
from tests.gui import wait_until

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_python_examples_run(pretrained, tmp_path, monkeypatch):
    pretrained("openai-community/gpt2")
    labs, show = [], eigenscope.show

    def show_briefly(*arguments, **options):
        window = show(*arguments, block=False, **options)
        wait_until(lambda: window.session.has_started)
        wait_until(lambda: window.session.shown or window.session.failure)
        labs.append(window.session.failure or window.session.lab.name)
        window.close()
        window.deleteLater()

    monkeypatch.setattr("eigenscope.launch.Preferences", partial(Preferences, tmp_path / "preferences.ini"))
    monkeypatch.setattr(eigenscope, "show", show_briefly)
    exec("\n".join(re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text("utf-8"), re.S)), {})
    assert labs == ["matrix", "attention", "embeddings"]


def test_links_and_pictures_lead_somewhere_and_every_lab_has_a_page():
    for page in PAGES:
        for target, anchor in re.findall(r"\]\(([^)#:]+)(?:#([\w-]+))?\)", page.read_text("utf-8")):
            assert (page.parent / target).is_file(), (page.name, target)
            if anchor:
                headings = re.findall(r"(?m)^#+ (.*)", (page.parent / target).read_text("utf-8"))
                assert anchor in [heading.lower().replace(" ", "-") for heading in headings], (page.name, anchor)
    for name in LABS:
        assert f"(images/{name}.png)" in (ROOT / "docs" / f"{name}.md").read_text("utf-8")
