import pytest
import torch

import eigenscope
from eigenscope.engine.context import Context
from eigenscope.engine.devices import resolve
from eigenscope.engine.sources import SAMPLE
from eigenscope.labs import LABS


@pytest.fixture(scope="session")
def device(request):
    return resolve(request.config.getoption("--device"))


@pytest.fixture(autouse=True)
def no_default_device():
    """A tensor made without a device lands on `meta` and raises on use, as it would beside CUDA tensors."""
    with torch.device("meta"):
        yield


@pytest.fixture
def compute(device):
    return lambda lab, source=None, **settings: eigenscope.compute(lab, source, device=device.type, **settings)


@pytest.fixture
def pictured(device):
    """Computes as the window does: with what only pictures need, and keeping stages between calls."""
    stages = {}

    def pictured(name, source=SAMPLE, **settings):
        lab = LABS[name]
        context = Context(device, pictures=True, stages=stages.setdefault(name, {}))
        return lab.compute(source, lab.settings.of(**settings), context)

    return pictured
