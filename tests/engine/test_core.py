import math

import pytest
import torch

from eigenscope import InputError
from eigenscope.engine import devices
from eigenscope.engine.checks import Check, worst
from eigenscope.engine.context import Context
from eigenscope.engine.sources import Source
from eigenscope.engine.writing import replacing
from eigenscope.labs import LABS


def test_a_tensor_on_the_wrong_device_is_caught(device):
    with pytest.raises(RuntimeError, match="device"):
        torch.ones(3, device=device) + torch.ones(3)


@pytest.mark.parametrize("name", LABS)
def test_every_sample_passes_its_checks_on_the_chosen_device(name, pictured, device):
    result = pictured(name)
    assert result.device.type in (device.type, devices.precise(device).type)
    assert {check.passed for check in result.checks()} == {True}
    assert result.explain(None).steps
    assert all(array.dtype != object for array in result.arrays().values())


@pytest.mark.parametrize("lab", LABS.values(), ids=LABS)
def test_settings_survive_json_and_all_have_help(lab):
    settings = lab.settings()
    assert lab.settings.model_validate_json(settings.model_dump_json()) == settings
    assert all(spec.description.endswith((".", "?")) for spec in lab.settings.specs())


@pytest.mark.parametrize("value", [1.0, -0.1, math.nan, "high"])
def test_a_bad_setting_is_named(value):
    with pytest.raises(InputError, match="damping cannot be"):
        LABS["graph"].settings.of(damping=value)


def test_only_sticky_settings_carry_over_to_a_new_source():
    carried = LABS["graph"].settings.of(damping=0.5, directed=False).for_new_source()
    assert (carried.damping, carried.directed) == (0.5, None)


def test_a_stage_is_kept_until_its_key_changes_and_survives_a_failure(device):
    context = Context(device)
    first = context.stage("s", 1, "load", object)
    with pytest.raises(ZeroDivisionError):
        context.stage("s", 2, "load", lambda: 1 / 0)
    assert context.stage("s", 1, "load", object) is first
    assert context.stage("s", 2, "load", object) is not first


def test_a_changed_file_is_another_source(write):
    before = Source.at(write("a.txt", "1 2"))
    assert Source.at(before.location) == before
    assert Source.at(write("a.txt", "1 2\n2 1")) != before


def test_work_that_cannot_fit_is_refused_with_its_size(device):
    with pytest.raises(InputError, match=r"needs 5,000\.0 GB"):
        devices.require_memory(5e12, device, "it")


@pytest.mark.parametrize(("cuda", "mps", "chosen"), [(True, True, "cuda"), (False, True, "mps"), (False, False, "cpu")])
def test_auto_prefers_cuda_then_mps(monkeypatch, cuda, mps, chosen):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: cuda)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: mps)
    assert devices.resolve("auto").type == chosen


def test_a_failed_or_nan_check_is_the_worst():
    loose, failed = Check("", "", 1e-4, 1e-3), Check("", "", 1e-7, 1e-8)
    assert worst([loose, failed]) is failed
    assert not worst([loose, Check("", "", math.nan, 1)]).passed


def test_an_interrupted_write_leaves_the_old_file(write):
    path = write("out.npz", "old")

    def interrupted():
        with replacing(path) as file:
            file.write(b"new")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert path.read_text() == "old"
    assert list(path.parent.iterdir()) == [path]
