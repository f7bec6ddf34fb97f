import inspect
import json
from importlib import import_module

import numpy as np
import pytest
import torch
from scipy.signal import periodogram
from transformers import CONFIG_MAPPING, AutoConfig

from eigenscope import InputError
from eigenscope.engine.devices import precise, to_host
from eigenscope.engine.errors import AmbiguousInputError
from eigenscope.engine.rope.from_config import HALF_TYPES, INTERLEAVED_TYPES
from eigenscope.engine.rope.rotation import rotate
from eigenscope.engine.sources import Source
from tests.tiny_models import tiny_model


def modeling(config_class):
    return import_module(config_class.__module__.replace(".configuration_", ".modeling_"))


def own_frequencies(folder, length, layer):
    """From the model's own rotary module, after it has seen that many positions."""
    with torch.device("cpu"):
        config = AutoConfig.from_pretrained(folder).get_text_config()
        classes = vars(modeling(type(config))).items()
        rotary = next(kind for name, kind in classes if name.endswith("RotaryEmbedding") and "Vision" not in name)(
            config
        )
        per_layer = [config.layer_types[layer]] if "layer_type" in inspect.signature(rotary.forward).parameters else []
        positions = torch.tensor([[length - 1]])
        rotary(torch.zeros(1), positions.expand(3, 1, 1) if "vl" in config.model_type else positions, *per_layer)
        return [getattr(rotary, "_".join([*per_layer, name])) for name in ("inv_freq", "attention_scaling")]


@pytest.mark.parametrize(("length", "layer"), [(128, 0), (100_000, 5)])
@pytest.mark.parametrize(
    "name", ["llama-3.1-8b", "deepseek-v3", "qwen3-32b", "phi-3-mini-128k", "gemma-3-27b", "qwen2.5-vl-7b", "pythia-1b"]
)
def test_frequencies_are_the_models_own(compute, data, name, length, layer):
    result = compute("rope", data / "rope" / name / "config.json", length=length, layer=layer)
    frequencies, factor = own_frequencies(data / "rope" / name, length, layer)
    np.testing.assert_allclose(result.arrays()["inverse_frequencies"], frequencies, rtol=1e-5)
    assert result.summary()["attention_factor"] == pytest.approx(factor)
    assert all(check.passed for check in result.checks())


@pytest.mark.parametrize(
    "scaling",
    [
        {"rope_type": "dynamic", "factor": 4.0},
        {"type": "yarn", "factor": 4.0, "original_max_position_embeddings": 512},
        {"type": "yarn", "factor": 4.0, "original_max_position_embeddings": 512, "truncate": False, "beta_fast": 16},
    ],
)
@pytest.mark.parametrize("length", [100, 9000])
def test_schemes_that_no_public_file_here_has(compute, write, scaling, length):
    path = write("config.json", json.dumps({"model_type": "llama", "rope_scaling": scaling}))
    result, (frequencies, factor) = compute("rope", path, length=length), own_frequencies(path.parent, length, 0)
    np.testing.assert_allclose(result.arrays()["inverse_frequencies"], frequencies, rtol=1e-5)
    assert result.summary()["attention_factor"] == pytest.approx(factor)


def test_gptj_interleaves_part_of_each_head(compute, data):
    result = compute("rope", data / "rope/gpt-j-6b")
    np.testing.assert_allclose(result.arrays()["inverse_frequencies"], 1e4 ** -(np.arange(32) / 32))
    assert result.summary()["pairing"] == "interleaved"


@pytest.mark.parametrize("model_type", sorted(HALF_TYPES | INTERLEAVED_TYPES))
def test_the_pairing_lists_follow_each_models_code(model_type):
    module = modeling(CONFIG_MAPPING[model_type])
    first = torch.eye(8, device="cpu")[0].view(1, 1, 1, 8)
    if hasattr(module, "rotate_half") or hasattr(module, "rotate_every_two"):
        turned = (getattr(module, "rotate_every_two", None) or module.rotate_half)(first)
    else:
        turned, _ = module.apply_rotary_pos_emb(first, first, 0 * first[0, ..., :4], 1 + 0 * first[0, ..., :4])
    assert int(turned.abs().argmax()) == (4 if model_type in HALF_TYPES else 1)


@pytest.mark.parametrize("seed", range(5))
def test_rotation_is_complex_multiplication_out_to_a_million(seed, device):
    random = np.random.default_rng(seed)
    x, positions, theta = random.normal(size=(3, 6, 8)), random.integers(0, 1 << 20, 6), random.random(4)
    tensors = [torch.from_numpy(values).to(precise(device)) for values in (x, positions, theta)]
    turns = np.exp(1j * positions[:, None] * theta)
    np.testing.assert_allclose(to_host(rotate(*tensors, "interleaved")).view(complex), x.view(complex) * turns)
    half = (x[..., :4] + 1j * x[..., 4:]) * turns
    np.testing.assert_allclose(to_host(rotate(*tensors, "half")), np.concatenate([half.real, half.imag], -1))


def test_a_large_rotation_matches_transformers(device):
    from transformers.models.llama.modeling_llama import apply_rotary_pos_emb

    x = torch.from_numpy(np.random.default_rng(0).normal(size=(9, 1024, 128)).astype(np.float32)).to(device)
    places = torch.arange(1024, device=precise(device))
    theta = 1e4 ** -(places[:64].double() / 64)
    angles = (places[:, None] * theta).repeat(1, 2)[None]
    theirs, _ = apply_rotary_pos_emb(x[None], x[None], angles.cos().to(x), angles.sin().to(x))
    np.testing.assert_allclose(to_host(rotate(x, places, theta, "half")), to_host(theirs[0]), atol=2e-6)


def test_scores_depend_on_the_difference_alone(compute):
    scores = to_host(compute("rope", length=40, vectors="independent").scores.whole())
    np.testing.assert_allclose(scores[7:, 7:], scores[:-7, :-7], atol=1e-12)
    assert np.abs(scores - scores.T).max() > 1


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"model_type": "gpt2"}, "gpt2 model has no RoPE"),
        ({"model_type": "llama", "head_dim": 63}, "head_dim"),
        ({"model_type": "llama", "rope_scaling": {"type": "linear", "factor": -2.0}}, "factor must be a positive"),
        ({"model_type": "llama", "rope_theta": float("nan")}, "rope_theta"),
        ({"model_type": "llama", "rope_scaling": {"type": "wobble"}}, "wobble"),
        ({"model_type": "novel", "auto_map": {}}, "own code, which is never run"),
        ([1, 2], "no model_type"),
    ],
)
def test_bad_configs_name_the_cause(compute, write, config, message):
    with pytest.raises(InputError, match=f"config.json: .*{message}"):
        compute("rope", write("config.json", json.dumps(config)))


def test_an_odd_width_is_named_and_an_unknown_pairing_is_asked_for(compute, write):
    with pytest.raises(InputError, match="width is 7"):
        compute("rope", width=7)
    path = write("config.json", '{"model_type": "persimmon"}')
    with pytest.raises(AmbiguousInputError):
        compute("rope", path)
    assert compute("rope", path, pairing="half").summary()["pairing"] == "half"


def test_sliding_keeps_the_rotary_score_and_moves_the_additive_one(pictured):
    result = pictured("rope", vectors="independent")
    rotary, added = result.moving_figures(0)["sliding"].series
    assert np.ptp(rotary.y) < 1e-12 < 1 < np.ptp(added.y)
    q, k = to_host(result.rotor.q), to_host(result.rotor.k)
    at_m, at_n = (to_host(result.rotor.matrix_at(place).whole()) for place in (12, 5))
    assert (at_m @ q) @ (at_n @ k) == pytest.approx(rotary.y[0])
    np.testing.assert_allclose(at_m @ at_m.T, np.eye(32), atol=1e-14)


def test_sinusoids_match_those_that_distilbert_builds(pictured):
    from transformers.models.distilbert.modeling_distilbert import create_sinusoidal_embeddings

    with torch.device("cpu"):
        theirs = torch.empty(128, 32)
        create_sinusoidal_embeddings(128, 32, theirs)
    result = pictured("rope", view="sinusoidal")
    table, similarity, shift = (to_host(result.figures()[name].whole()) for name in ("encoding", "similarity", "shift"))
    np.testing.assert_allclose(table, theirs, atol=1e-6)
    np.testing.assert_allclose(similarity, table @ table.T, atol=1e-12)
    np.testing.assert_allclose(table[:-7] @ shift.T, table[7:], atol=1e-12)
    assert result.summary()["norm"] == 4


@pytest.mark.parametrize(("kind", "rows"), [("gpt2", 64), ("bert", 64), ("roberta", 62)])
def test_learned_tables_and_their_spectrum(compute, tmp_path, kind, rows):
    model = tiny_model(kind)
    model.save_pretrained(tmp_path)
    table = (model.wpe if kind == "gpt2" else model.embeddings.position_embeddings).weight.detach().numpy()[-rows:]
    for result in (compute("rope", tmp_path, view="sinusoidal"), compute("rope", learned=str(tmp_path))):
        np.testing.assert_array_equal(result.arrays()["learned"], table)
        power = periodogram(table.astype(float), axis=0, scaling="spectrum")[1].sum(1)
        np.testing.assert_allclose(result.arrays()["spectrum"], power[1:])
        assert all(check.passed for check in result.checks())


def test_llama_3_leaves_its_slow_pairs_unfinished_and_the_overlays_match_transformers(pictured, data, write):
    result = pictured("rope", Source.at(data / "rope/llama-3.1-8b"), view="scaling")
    slow = [pair for pair in range(64) if 2 * np.pi * 5e5 ** (pair / 64) > 8192]
    assert result.summary()["unfinished_pairs"] == slow
    assert (result.trained, result.setup.length) == (8192, 131_072)
    for title, kind, factor in (("linear", "linear", 16.0), ("YaRN", "yarn", 16.0), ("dynamic NTK", "dynamic", 1.0)):
        config = {"model_type": "llama", "rope_theta": 5e5, "max_position_embeddings": 8192}
        path = write("config.json", json.dumps({**config, "rope_scaling": {"type": kind, "factor": factor}}))
        np.testing.assert_allclose(
            to_host(result.frequencies[title]), own_frequencies(path.parent, 131_072, 0)[0], rtol=1e-5
        )
