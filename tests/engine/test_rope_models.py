import json

import numpy as np
import pytest
import torch
from transformers import AutoModelForCausalLM

from eigenscope import InputError
from eigenscope.engine.devices import to_host
from eigenscope.engine.explanation import Selection
from eigenscope.engine.rope import passes
from eigenscope.engine.sources import Source
from tests.tiny_models import TEXT, save_tiny, tiny_model, tiny_tokenizer

LATENT = {
    "qk_rope_head_dim": 8,
    "qk_nope_head_dim": 4,
    "v_head_dim": 8,
    "kv_lora_rank": 8,
    "q_lora_rank": 8,
    "num_key_value_heads": 4,
}
YARN = {"rope_type": "yarn", "factor": 4.0, "original_max_position_embeddings": 16, "rope_theta": 1e4}
LAYERED = {
    "head_dim": 8,
    "num_key_value_heads": 2,
    "sliding_window": 4,
    "layer_types": ["sliding_attention", "full_attention"],
}
MODELS = [
    ("llama", {"num_key_value_heads": 2}, "half"),
    ("llama", {"rope_parameters": YARN}, "half"),
    ("gpt_neox", {"rotary_pct": 0.5}, "half"),
    ("gptj", {"rotary_dim": 4}, "interleaved"),
    ("cohere", {}, "interleaved"),
    ("gemma2", LAYERED, "half"),
    ("gemma3_text", LAYERED, "half"),
    ("smollm3", {"no_rope_layers": [0, 1], "num_key_value_heads": 2}, "half"),
    ("nanochat", {"num_key_value_heads": 4}, "half"),
    ("exaone4", {**LAYERED, "layer_types": LAYERED["layer_types"][::-1]}, "half"),
    ("deepseek_v3", LATENT, "interleaved"),
]


def pair(kind="llama", device="cpu", **options):
    return tiny_model(kind, AutoModelForCausalLM, **options).to(device), tiny_tokenizer()


def eager(model):
    """Maps (layers, heads, queries, keys) and losses, by transformers alone."""
    with torch.device("cpu"), torch.no_grad():
        ids = tiny_tokenizer()(TEXT, return_tensors="pt").input_ids
        output = model.cpu()(ids, output_attentions=True)
        losses = torch.nn.functional.cross_entropy(output.logits[0, :-1], ids[0, 1:], reduction="none")
        return torch.cat(output.attentions).numpy(), losses.numpy()


@pytest.mark.parametrize(("kind", "options", "pairing"), MODELS)
def test_behaviour_gives_the_pairing_and_the_bands_add_up(compute, device, kind, options, pairing):
    model = pair(kind, device, **options)
    result = compute("rope", model, text=TEXT, layer=1, head=3)
    assert result.summary()["pairing"] == pairing
    checks = result.checks()
    assert {"the bands add up", "rotates as the model does"} <= {check.claim for check in checks if check.passed}
    scores = result.arrays()["bands"].sum(0)
    scores = result.layer.soft_cap * np.tanh(scores / result.layer.soft_cap) if result.layer.soft_cap else scores
    weights = np.nan_to_num(np.exp(scores))
    np.testing.assert_allclose(weights / weights.sum(1, keepdims=True), eager(model[0])[0][1, 3], atol=2e-5)
    assert result.explain(Selection("band1", 5, 2)).title == "Query 5 “mat” on key 2 “sat”"


def test_a_wrong_rotation_fails_the_check(compute, device, monkeypatch):
    result = compute("rope", pair(device=device), text=TEXT)
    right = passes.rotate
    monkeypatch.setattr(passes, "rotate", lambda x, places, *rest: right(x, 2 * places, *rest))
    assert {check.claim for check in result.checks() if not check.passed} == {
        "the bands add up",
        "rotates as the model does",
    }


def test_an_unlisted_type_is_not_asked_about_when_its_weights_are_there(compute, tmp_path):
    assert compute("rope", save_tiny(tmp_path, "persimmon") / "config.json").summary()["pairing"] == "half"


def test_constant_vectors_are_all_position(compute):
    assert compute("rope", view="bands", length=512).spreads[0].by_distance > 0.97


@pytest.mark.parametrize(
    ("change", "options"),
    [
        ({"new_base": 30}, {"rope_theta": 30.0}),
        ({"new_scaling": "linear", "factor": 3}, {"rope_scaling": {"type": "linear", "factor": 3.0}}),
        ({"new_scaling": "yarn"}, {"rope_scaling": {"type": "yarn", "factor": 4.0}}),
    ],
)
def test_a_change_equals_a_model_built_with_it(compute, device, change, options):
    result = compute("rope", pair(device=device), text=TEXT, **change)
    (maps, losses), (changed_maps, changed_losses) = eager(pair()[0]), eager(pair(**options)[0])
    np.testing.assert_allclose(result.arrays()["first_losses"][1:], losses, atol=1e-4)
    np.testing.assert_allclose(result.arrays()["second_losses"][1:], changed_losses, atol=1e-4)
    np.testing.assert_allclose(result.arrays()["moved"], np.abs(maps - changed_maps).sum(3).mean(2) / 2, atol=1e-5)


def test_the_other_pairing_equals_the_models_own_switch(compute, device):
    result = compute("rope", pair("deepseek_v3", device, **LATENT), text=TEXT, new_pairing="half")
    theirs = eager(pair("deepseek_v3", **LATENT, rope_interleave=False)[0])[1]
    np.testing.assert_allclose(result.arrays()["second_losses"][1:], theirs, atol=1e-4)


def test_bfloat16_angles_go_wrong_once_positions_stop_being_exact(pictured):
    drift = pictured("rope", angles="bfloat16", length=1024).figures()["drift"].series[0].y
    assert drift[:16].max() < 0.02 < 0.2 < drift[600:].mean()


def test_the_model_is_left_as_it_was_even_by_dynamic_scaling(compute, device):
    model = pair(device=device, max_position_embeddings=8, rope_scaling={"type": "dynamic", "factor": 2.0})
    rotary = model[0].model.rotary_emb
    before = {name: to_host(value).copy() for name, value in (*model[0].named_buffers(), *model[0].named_parameters())}
    config, cached = model[0].config.to_dict(), rotary.max_seq_len_cached
    with torch.device("cpu"):  # transformers makes the new frequencies on the default device
        result = compute("rope", model, text=TEXT, new_base=50, new_pairing="interleaved", angles="bfloat16")
        assert all(check.passed for check in result.checks())
    for name, value in (*model[0].named_buffers(), *model[0].named_parameters()):
        np.testing.assert_array_equal(to_host(value), before[name])
    assert (model[0].config.to_dict(), rotary.max_seq_len_cached) == (config, cached)


def test_comparing_finds_the_head_that_was_tuned(pictured, tmp_path):
    base, tuned = save_tiny(tmp_path / "base"), save_tiny(tmp_path / "tuned")
    model = pair(rms_norm_eps=2e-6)[0]
    model.model.layers[1].self_attn.q_proj.weight.data[16:24] *= -1
    model.save_pretrained(tuned)
    result = pictured("rope", Source.at(base), text=TEXT, other=str(tuned))
    summary = json.loads(json.dumps(result.summary()))
    first, second = summary["changed_heads"][:2]
    assert (first["layer"], first["head"]) == (1, 2)
    assert first["moved"] > 100 * second["moved"]
    assert summary["differences"] == {"rms_norm_eps": ["1e-06", "2e-06"]}
    assert summary["losses"][1] == pytest.approx(eager(model)[1].mean(), abs=1e-4)
    assert "“sat”" in result.explain(Selection("loss", 2)).steps[0].caption


def test_models_of_other_shapes_and_bare_configs_compare_as_far_as_they_can(compute, tmp_path, write):
    base, deeper = save_tiny(tmp_path / "base"), save_tiny(tmp_path / "deeper", num_hidden_layers=3)
    result = compute("rope", base, text=TEXT, other=str(deeper))
    assert len(result.summary()["losses"]) == 2
    assert "other numbers of layers" in result.notes[0]
    bare = compute("rope", write("bare/config.json", (base / "config.json").read_text()), other=str(deeper))
    assert bare.summary()["differences"] == {"num_hidden_layers": ["2", "3"]}
    with pytest.raises(InputError, match="head 9 does not exist"):
        compute("rope", base, head=9)


def test_a_real_model_is_hurt_by_the_wrong_pairing(compute, pretrained):
    result = compute("rope", pretrained("HuggingFaceTB/SmolLM2-135M"), new_pairing="interleaved")
    original, broken = result.summary()["losses"]
    assert broken > original + 1
    assert all(check.passed for check in result.checks())
