from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest
import torch
from transformers import AutoModel, AutoTokenizer

from eigenscope import InputError
from eigenscope.engine.devices import to_host
from eigenscope.engine.explanation import Selection
from eigenscope.engine.sources import Source
from tests.tiny_models import TEXT, save_tiny, tiny_model, tiny_tokenizer


def eager_maps(model, tokenizer, text):
    with torch.no_grad(), torch.device(model.device):
        ids = torch.tensor([tokenizer(text)["input_ids"]])
        return ids[0].tolist(), [to_host(layer[0]) for layer in model(ids, output_attentions=True).attentions]


def largest_difference(result, maps):
    return max(
        np.abs(to_host(layer.head(head).weights(slice(None))) - expected[head]).max()
        for layer, expected in zip(result.capture.layers, maps, strict=True)
        for head in range(len(expected))
    )


@pytest.mark.parametrize(
    "name", ["openai-community/gpt2", "google-bert/bert-base-uncased", "HuggingFaceTB/SmolLM2-135M"]
)
def test_every_head_of_a_real_model_matches_eager_attention(compute, pretrained, name):
    text = "When Mary and John went to the store,\nJohn gave a drink to Mary. Котёнок 猫 🐈"
    result = compute("attention", pretrained(name), text=text, layer=3, head=2)
    with torch.device("cpu"):
        model = AutoModel.from_pretrained(name, attn_implementation="eager", dtype=torch.float32)
    ids, maps = eager_maps(model, AutoTokenizer.from_pretrained(name), text)
    assert result.arrays()["token_ids"].tolist() == ids
    np.testing.assert_allclose(result.arrays()["weights"], maps[3][2], atol=1e-4)
    assert largest_difference(result, maps) < 1e-4
    assert result.checks()[0].passed
    assert "\ufffd" not in "".join(result.summary()["tokens"])


@pytest.mark.parametrize(
    ("model_type", "options"),
    [
        ("gpt2", {"scale_attn_by_inverse_layer_idx": True}),
        ("llama", {"num_key_value_heads": 2}),
        ("mistral", {"num_key_value_heads": 1, "sliding_window": 4}),
        ("gpt_neox", {}),
        ("opt", {"word_embed_proj_dim": 32}),
        ("qwen3", {"num_key_value_heads": 2, "head_dim": 16}),
        ("roberta", {}),
        ("distilbert", {}),
        ("modernbert", {"local_attention": 6, "cls_token_id": 0, "sep_token_id": 0}),
    ],
)
def test_model_families_match_eager_attention(compute, device, model_type, options):
    model, tokenizer = tiny_model(model_type, **options).to(device), tiny_tokenizer()
    result = compute("attention", (model, tokenizer), text=TEXT)
    assert largest_difference(result, eager_maps(model, tokenizer, TEXT)[1]) < 1e-5


@pytest.mark.parametrize("model_type", ["bloom", "mpnet", "gemma2", "t5"])
def test_what_cannot_be_captured_is_refused_by_name(compute, model_type):
    model = tiny_model(model_type, num_key_value_heads=2)
    with pytest.raises(InputError, match=f"{model_type}|soft cap"):
        compute("attention", (model, tiny_tokenizer()), text=TEXT)


def test_a_callers_model_is_left_as_it_was(compute):
    model, tokenizer = tiny_model("gpt2").to(torch.bfloat16).train(), tiny_tokenizer()
    model.h[1].eval()
    before = {name: value.clone() for name, value in model.state_dict().items()}
    first, second = (compute("attention", (model, tokenizer), text=TEXT, layer=1) for _ in range(2))
    np.testing.assert_array_equal(first.arrays()["weights"], second.arrays()["weights"])  # so no dropout
    assert (model.training, model.h[1].training, model.config._attn_implementation) == (True, False, "eager")
    assert all(
        value.dtype == torch.bfloat16 and value.equal(before[name]) for name, value in model.state_dict().items()
    )
    assert first.checks()[0].passed


def test_another_head_needs_no_new_pass(pictured, tmp_path):
    source = Source.at(save_tiny(tmp_path))
    assert pictured("attention", source, layer=1, head=3).capture is pictured("attention", source).capture


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"text": "the " * 65}, "65 tokens, and the model reads at most 64"),
        ({"text": " "}, "empty"),
        ({"layer": 2}, "layer 2 does not exist: there are 2"),
        ({"head": 4}, "head 4 does not exist"),
    ],
)
def test_bad_requests_are_named(compute, settings, message):
    with pytest.raises(InputError, match=message):
        compute("attention", (tiny_model("gpt2"), tiny_tokenizer()), **settings)


def test_nan_weights_are_named(compute):
    model = tiny_model("gpt2")
    model.wte.weight.data[2] = torch.nan
    with pytest.raises(InputError, match="NaN"):
        compute("attention", (model, tiny_tokenizer()), text=TEXT)


def test_a_block_of_a_long_map_is_normalised_over_the_whole_row(pictured):
    result = pictured("attention", text=" ".join(f"w{n % 700}" for n in range(3000)))
    q, k = (to_host(x).astype(np.float64) for x in (result.head.q, result.head.k))
    terms = np.tril(np.exp(q @ k.T / 2))
    expected = np.where(terms > 0, terms / terms.sum(1, keepdims=True), np.nan)
    block = result.matrices["weights"].block(slice(500, 2900), slice(400, 900))
    np.testing.assert_allclose(to_host(block), expected[500:2900, 400:900], rtol=1e-4)


def test_the_check_notices_a_wrong_scale_and_explanations_add_up(compute):
    result = compute("attention")
    assert not replace(result, head=replace(result.head, scale=1.0)).checks()[0].passed
    for name, factor in (("scores", result.head.scale), ("output", 1), ("q", 1), ("v", 1)):
        total = sum(row[-1] for row in result.explain(Selection(name, 5, 2)).rows)
        assert factor * total == pytest.approx(result.matrices[name].value(5, 2), abs=1e-5)


@pytest.mark.parametrize(
    ("model_type", "options"),
    [
        ("gptj", {"rotary_dim": 4}),
        ("falcon", {}),
        ("falcon", {"alibi": True}),
        ("gpt_bigcode", {}),
        ("mpt", {}),
        ("albert", {}),
    ],
)
def test_models_that_transformers_is_still_converting_are_right_or_refused(compute, model_type, options):
    model, tokenizer = tiny_model(model_type, **options), tiny_tokenizer()
    with suppress(InputError):
        result = compute("attention", (model, tokenizer), text=TEXT)
        assert largest_difference(result, eager_maps(model, tokenizer, TEXT)[1]) < 1e-5
