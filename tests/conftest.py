import logging
from pathlib import Path

import pytest

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


def pytest_addoption(parser):
    parser.addoption("--device", default="cpu", choices=("cpu", "cuda", "mps"), help="where the engine's tests run")


@pytest.fixture(scope="session")
def data():
    if not DATA.is_dir():
        pytest.skip(f"the public test files are not in {DATA}")
    return DATA


@pytest.fixture(scope="session")
def pretrained():
    """Returns a model's name once its files are in the cache; skips where the hub cannot give them."""
    from eigenscope.engine.errors import InputError
    from eigenscope.engine.progress import silent
    from eigenscope.engine.readers.hub import fetch
    from eigenscope.engine.sources import Source

    def require(name):
        try:
            fetch(Source.model(name), "model.safetensors", silent)
        except InputError as error:
            pytest.skip(f"{name} is not available: {error}")
        return name

    return require


@pytest.fixture(autouse=True)
def no_logged_warnings(caplog):
    """vispy logs an exception in a draw call and carries on, so a log line must fail the test."""
    yield
    records = [*caplog.get_records("call"), *caplog.records]
    ours = [r for r in records if r.levelno >= logging.WARNING and r.name.startswith(("eigenscope", "vispy"))]
    assert not ours, [record.getMessage() for record in ours]


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write
