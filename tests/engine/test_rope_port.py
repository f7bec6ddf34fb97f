import json

import numpy as np
import pytest
import torch
from safetensors.torch import save_file

from eigenscope import InputError


def ported(q, theta, pairing="half", offset=0, start=0, dtype=np.float32):
    """As a user's own code might do it, along the last axis but one."""
    width = 2 * len(theta)
    angles = (offset + np.arange(q.shape[-2])).astype(dtype)[:, None] * theta.astype(dtype)
    first = start + (np.arange(0, width, 2) if pairing == "interleaved" else np.arange(width // 2))
    second = first + (1 if pairing == "interleaved" else width // 2)
    z, out = (q[..., first] + 1j * q[..., second]) * np.exp(1j * angles.astype(float)), q.copy()
    out[..., first], out[..., second] = z.real, z.imag
    return out


def plain(base, width):
    return base ** -(np.arange(0, width, 2) / width)


def normal(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape).astype(np.float32)


@pytest.fixture
def judge(compute, tmp_path):
    def judge(before, after, source=None):
        np.save(tmp_path / "a.npy", before)
        np.save(tmp_path / "b.npy", after)
        result = compute("rope", source, before=str(tmp_path / "a.npy"), after=str(tmp_path / "b.npy"))
        assert result.figures()
        assert result.explain(None).steps
        return json.loads(json.dumps(result.summary(), allow_nan=False))["port"]

    return judge


@pytest.mark.parametrize("seed", range(16))
def test_pairing_base_width_and_offset_are_recovered(judge, seed):
    random = np.random.default_rng(seed)
    truth = {
        "pairing": str(random.choice(["half", "interleaved"])),
        "base": float(random.choice([1e4, 5e5, 1e6, 25_000, 1234])),
        "width": int(random.choice([64, 32, 16, 20])),
        "offset": int(random.choice([0, 1, -1, 37, 4096, 70_001])),
    }
    q = normal(2, 3, int(random.choice([7, 40, 300])), 64, seed=seed)
    found = judge(q, ported(q, plain(truth["base"], truth["width"]), truth["pairing"], truth["offset"]))
    assert found["explained"]
    assert {name: found[name] for name in truth} == truth


def test_other_layouts_of_the_axes(judge):
    q = normal(1, 4, 30, 64)
    after = ported(q, plain(1e4, 64), offset=3)
    swapped = [x.swapaxes(1, 2) for x in (q, after)]
    for tensors, axis in ((swapped, 1), ([x.reshape(30, 256) for x in swapped], 0), ((q[0, 0], after[0, 0]), 0)):
        found = judge(*tensors)
        assert (found["axis"], found["width"], found["base"], found["offset"]) == (axis, 64, 1e4, 3)
    step = judge(q[:, :, 20:21], after[:, :, 20:21])
    assert (step["axis"], step["base"], step["offset"]) == (None, 1e4, 23)


def test_a_trailing_slice_a_reversed_turn_and_linear_scaling(judge):
    q = normal(4, 50, 48)
    assert judge(q, ported(q, plain(1e4, 16), start=32))["start"] == 32
    assert judge(q, ported(q, -plain(1e4, 48)))["backwards"]
    found = judge(q, 1.2 * ported(q, plain(1e6, 48) / 8))
    assert (found["base"], found["factor"], found["attention_factor"]) == (1e6, 8, pytest.approx(1.2))


@pytest.mark.parametrize("pairing", ["half", "interleaved"])
def test_bfloat16_tensors_in_one_file(compute, tmp_path, pairing):
    q = torch.from_numpy(normal(8, 64, 128)).bfloat16()
    after = torch.from_numpy(ported(q.float().numpy(), plain(5e5, 128), pairing, 5)).bfloat16()
    save_file({"q_before": q, "q_after": after, "k_before": q.clone()}, tmp_path / "dump.safetensors")
    found = compute("rope", before=str(tmp_path / "dump.safetensors")).summary()["port"]
    assert [found[name] for name in ("pairing", "base", "width", "offset")] == [pairing, 5e5, 128, 5]


def test_half_precision_angles_are_named(judge):
    q = normal(4, 900, 64)
    assert judge(q, ported(q, plain(1e4, 64), dtype=np.float16))["rounded"] == {"angles": "float16"}
    rounded = plain(1e4, 64).astype(np.float16).astype(float)
    assert judge(q, ported(q, rounded))["rounded"] == {"frequencies": "float16"}


def test_against_a_model_a_forgotten_scaling_is_the_fault(compute, judge, data):
    llama, q = data / "rope/llama-3.1-8b", normal(4, 200, 128)
    right = ported(q, compute("rope", llama).arrays()["inverse_frequencies"])
    assert judge(q, right, llama)["verdict"] == "The model's rotation explains it, at positions 0 to 199 along axis 1"
    assert judge(q, ported(q, plain(5e5, 128)), llama)["differs_from_model"] == ["frequencies"]
    assert judge(q, right)["verdict"].startswith("No base explains it")


def test_what_no_rotation_explains(judge):
    q = normal(4, 40, 32)
    after = ported(q, plain(1e4, 32))
    one_row = after.copy()
    one_row[3, 17] = q[3, 17]
    order = np.random.default_rng(0).permutation(40)
    for wrong in (normal(4, 40, 32, seed=1), one_row, ported(q[:, order], plain(1e4, 32))[:, order.argsort()], q):
        assert not judge(q, wrong)["explained"]


def test_bad_files_name_the_cause(judge, compute, tmp_path):
    q = normal(4, 8)
    for before, after, message in ((q, q[:3], "same axes"), (q[:, :7], q[:, :7], "even width"), (q, q * np.nan, "NaN")):
        with pytest.raises(InputError, match=message):
            judge(before, after)
    with pytest.raises(InputError, match="give q both before and after"):
        compute("rope", before=str(tmp_path / "a.npy"))


def test_longrope_needs_the_factors_of_the_length_that_it_reaches(compute, judge, data):
    phi, q = data / "rope/phi-3-mini-128k", normal(2, 64, 96)
    short, long = (compute("rope", phi, length=length) for length in (64, 5064))
    for result, offset, faults in ((short, 0, []), (long, 5000, []), (short, 5000, ["frequencies"])):
        after = result.rotor.gain * ported(q, result.arrays()["inverse_frequencies"], offset=offset, dtype=float)
        assert judge(q, after, phi)["differs_from_model"] == faults


def test_the_wrong_end_of_the_head_is_a_fault_and_rounding_of_the_rest_is_none(judge, data):
    q, pythia = normal(2, 40, 256), data / "rope/pythia-1b"
    assert judge(q, ported(q, plain(1e4, 64), start=192), pythia)["differs_from_model"] == ["dimensions"]
    assert judge(q, ported(q, plain(1e4, 64)).astype(np.float16), pythia)["differs_from_model"] == []


def test_deepseeks_own_function_is_explained(compute, judge, data):
    from transformers.models.deepseek_v3.modeling_deepseek_v3 import apply_rotary_pos_emb_interleave

    config, q = data / "rope/deepseek-v3", torch.from_numpy(normal(1, 2, 50, 64))
    angles = np.tile(np.arange(50)[:, None] * compute("rope", config).arrays()["inverse_frequencies"], 2)
    cos, sin = (torch.from_numpy(part(angles)[None]).float() for part in (np.cos, np.sin))
    found = judge(q.numpy(), apply_rotary_pos_emb_interleave(q, q, cos, sin)[0].numpy(), config)
    assert (found["pairing"], found["differs_from_model"]) == ("interleaved", [])
