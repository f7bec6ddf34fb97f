"""Every family of model, and every way of feeding one, against transformers' eager attention."""

import json

import numpy as np
import pytest
import torch
from PIL import Image
from transformers import AutoModel, AutoModelForCausalLM, AutoModelForSeq2SeqLM, AutoTokenizer

from eigenscope import InputError
from eigenscope.engine.devices import to_host
from eigenscope.engine.errors import AmbiguousInputError
from eigenscope.engine.progress import silent
from eigenscope.engine.sources import Source
from tests.tiny_models import TEXT, save_tiny, tiny_model, tiny_tokenizer

EXPERTS = {"num_local_experts": 2, "num_experts_per_tok": 1, "num_key_value_heads": 2, "head_dim": 8}
FAMILIES = [
    ("gpt2", {"scale_attn_by_inverse_layer_idx": True}),
    ("llama", {"num_key_value_heads": 2}),
    ("mistral", {"num_key_value_heads": 1, "sliding_window": 4}),
    ("gemma2", {"num_key_value_heads": 2, "head_dim": 8, "sliding_window": 5, "attn_logit_softcapping": 0.2}),
    ("gpt_oss", {**EXPERTS, "sliding_window": 5, "rope_parameters": {"rope_type": "default"}}),
    ("gpt_neox", {}),
    ("opt", {"word_embed_proj_dim": 32}),
    ("qwen3", {"num_key_value_heads": 2, "head_dim": 16}),
    ("roberta", {}),
    ("distilbert", {}),
    ("modernbert", {"local_attention": 6, "cls_token_id": 0, "sep_token_id": 0}),
]


def eager(model, **inputs):
    with torch.no_grad(), torch.device(model.device):
        return model(**{name: torch.as_tensor(value) for name, value in inputs.items()}, output_attentions=True)


def pretrained_eager(name):
    with torch.device("cpu"):
        return AutoModel.from_pretrained(name, attn_implementation="eager", dtype=torch.float32)


def largest_difference(result, attentions, stack="self"):
    result.capture.complete(silent)
    assert len(attentions) == result.capture.counts[stack]
    return max(
        np.abs(to_host(result.capture.layers[stack, index].head(head).weights(slice(None))) - expected).max()
        for index, layer in enumerate(attentions)
        for head, expected in enumerate(to_host(layer[0]))
    )


@pytest.mark.parametrize(
    "name", ["openai-community/gpt2", "google-bert/bert-base-uncased", "HuggingFaceTB/SmolLM2-135M"]
)
def test_every_head_of_a_real_model_matches_eager_attention(compute, pretrained, name):
    text = "When Mary and John went to the store,\nJohn gave a drink to Mary. Котёнок 猫 🐈"
    pair = ["She thanked him."] if "bert" in name else []
    result = compute("attention", pretrained(name), text=text, second_text=next(iter(pair), None), layer=3, head=2)
    inputs = AutoTokenizer.from_pretrained(name)([text], *([pair] if pair else []))
    maps = eager(pretrained_eager(name), **inputs).attentions
    assert result.arrays()["token_ids"].tolist() == inputs["input_ids"][0]
    np.testing.assert_allclose(result.arrays()["weights"], maps[3][0, 2], atol=1e-4)
    assert largest_difference(result, maps) < 1e-4
    assert result.checks()[0].passed
    shown = "".join(result.summary()["tokens"])
    assert "\ufffd" not in shown
    assert pair or all(piece in shown for piece in ("↵", "␣Mary", "ё", "猫", "🐈"))


@pytest.mark.parametrize(("model_type", "options"), FAMILIES, ids=[name for name, _ in FAMILIES])
@pytest.mark.parametrize("repeats", [1, 40])
def test_model_families_match_eager_attention(compute, device, model_type, options, repeats):
    model, text = tiny_model(model_type, **options, max_position_embeddings=700).to(device), f"{TEXT} " * repeats
    result = compute("attention", (model, tiny_tokenizer()), text=text, layer=1, head=3)
    assert largest_difference(result, eager(model, input_ids=[result.axes[0].ids]).attentions) < 2e-5
    assert result.checks()[0].passed
    assert all(layer.mask is None or layer.mask.exceptions is None for layer in result.capture.layers.values())


@pytest.mark.parametrize(
    ("model_type", "options"),
    [
        ("t5", {"d_kv": 8, "num_decoder_layers": 3}),
        ("bart", {"decoder_layers": 3, "decoder_attention_heads": 2, "init_std": 0.2}),
    ],
)
def test_encoder_decoders_match_in_all_three_attentions(compute, device, model_type, options):
    model = tiny_model(model_type, AutoModelForSeq2SeqLM, decoder_start_token_id=1, **options).to(device)
    result = compute(
        "attention", (model, tiny_tokenizer()), text=TEXT, second_text="the dog lay", attention="cross", layer=2
    )
    queries, keys = result.axes
    assert (queries.labels, result.arrays()["weights"].shape) == (["<pad>", "the", "dog", "lay"], (4, 17))
    output = eager(model, input_ids=[keys.ids], decoder_input_ids=[queries.ids])
    for stack in ("encoder", "decoder", "cross"):
        assert largest_difference(result, output[f"{stack}_attentions"], stack) < 1e-5
    losses = torch.nn.functional.cross_entropy(
        output.logits[0, :-1], torch.tensor(queries.ids[1:], device=device), reduction="none"
    )
    np.testing.assert_allclose(to_host(result.capture.prediction.losses[1:]), to_host(losses), atol=1e-4)


def test_a_real_encoder_decoder_writes_its_own_second_text(compute, pretrained):
    result = compute(
        "attention",
        pretrained("google-t5/t5-small"),
        text="translate English to German: Good morning.",
        attention="cross",
    )
    assert "".join(result.summary()["query_tokens"]) == "<pad>␣Guten␣Morgen.</s>"


def test_a_vision_transformer(compute, device, tmp_path):
    model = tiny_model("vit", image_size=32, patch_size=8)
    model.save_pretrained(tmp_path)
    processor = {"image_processor_type": "ViTImageProcessor", "size": 32}
    (tmp_path / "preprocessor_config.json").write_text(json.dumps(processor))
    photo = np.random.default_rng(0).integers(0, 256, (32, 32, 3), np.uint8)
    Image.fromarray(photo).save(tmp_path / "photo.png")
    result = compute("attention", tmp_path, image=str(tmp_path / "photo.png"))
    assert result.summary()["tokens"][:3] == ["CLS", "0,0", "0,1"]
    np.testing.assert_array_equal(result.capture.patches.picture, photo)
    pixels = (photo.transpose(2, 0, 1)[None] / 127.5 - 1).astype(np.float32)
    assert largest_difference(result, eager(model, pixel_values=pixels).attentions) < 1e-5
    with pytest.raises(InputError, match=r"config\.json: this is not an image"):
        compute("attention", tmp_path, image=str(tmp_path / "config.json"))


@pytest.mark.parametrize(
    ("model_type", "options"),
    [
        ("bloom", {}),
        ("mpnet", {}),
        ("gptj", {"rotary_dim": 4}),
        ("falcon", {}),
        ("falcon", {"alibi": True}),
        ("gpt_bigcode", {}),
        ("mpt", {}),
        ("albert", {}),
        ("deberta-v2", {}),
    ],
)
def test_other_architectures_are_right_or_refused_by_name(compute, model_type, options):
    model = tiny_model(model_type, **options)
    try:
        result, refusal = compute("attention", (model, tiny_tokenizer()), text=TEXT), None
    except InputError as error:
        refusal = str(error)
    if refusal:
        assert f"{model_type} models bypass" in refusal
    else:
        assert largest_difference(result, eager(model, input_ids=[result.axes[0].ids]).attentions) < 1e-5


def test_chat_has_one_start_token_and_ids_are_taken_as_they_are(compute):
    model, tokenizer = tiny_model("llama"), tiny_tokenizer(starts=True)

    def tokens(text, read_as):
        return " ".join(compute("attention", (model, tokenizer), text=text, read_as=read_as).summary()["tokens"])

    with pytest.raises(InputError, match="no chat template"):
        tokens("user: cat", "chat")
    tokenizer.chat_template = (
        "{{ bos_token }}{% for m in messages %} {{ m.content }} and{% endfor %}{{ ' by' if add_generation_prompt }}"
    )
    messages = json.dumps([{"role": "system", "content": "dog"}, {"role": "user", "content": "cat"}])
    assert tokens(messages, "chat") == tokens("system: dog\nUser: cat", "chat") == "<s> dog and cat and by"
    assert tokens("cat", "plain") == tokens("<s> cat", "plain") == "<s> cat"
    assert tokens("tensor([[4, 3, 4]])", "ids") == "cat the cat"
    for text, read_as, message in (
        ("4 99", "ids", "'99' is no token id"),
        ("[{", "chat", "not valid JSON"),
        ("[1]", "chat", "a role"),
    ):
        with pytest.raises(InputError, match=message):
            tokens(text, read_as)


def test_an_adapter_opens_over_its_base(compute, tmp_path):
    from peft import LoraConfig, get_peft_model

    base = save_tiny(tmp_path / "base")
    with torch.device("cpu"):
        config = LoraConfig(task_type="CAUSAL_LM", target_modules=["q_proj", "k_proj"], init_lora_weights=False)
        adapted = get_peft_model(AutoModelForCausalLM.from_pretrained(base, attn_implementation="eager"), config).eval()
        adapted.save_pretrained(tmp_path / "adapter")
    result, plain = (compute("attention", path, text=TEXT) for path in (tmp_path / "adapter", base))
    maps = eager(adapted, input_ids=[result.axes[0].ids]).attentions
    assert largest_difference(result, maps) < 1e-5 < 1e-2 < largest_difference(plain, maps)
    assert largest_difference(compute("attention", (adapted, tiny_tokenizer()), text=TEXT), maps) < 1e-5
    settings = tmp_path / "adapter/adapter_config.json"
    settings.write_text(settings.read_text().replace("k_proj", "v_proj"))
    with pytest.raises(InputError, match="do not fit its base"):
        compute("attention", tmp_path / "adapter")


def test_the_dtype_is_chosen(compute, tmp_path):
    result = compute("attention", save_tiny(tmp_path), dtype="bfloat16")
    assert (result.layer.q.dtype, result.checks()[0].passed) == (torch.bfloat16, True)


def test_losses_and_switching_a_head_off_follow_the_models_own_logits(compute):
    model = tiny_model(
        "gemma2",
        AutoModelForCausalLM,
        num_key_value_heads=2,
        head_dim=8,
        final_logit_softcapping=1.5,
        max_position_embeddings=700,
    )
    result = compute("attention", (model, tiny_tokenizer()), text=f"{TEXT} " * 20, layer=1, head=2, head_off=True)
    rows, ids = result.summary()["next_tokens"], result.axes[0].ids
    chances = eager(model, input_ids=[ids]).logits[0].softmax(-1).numpy()
    np.testing.assert_allclose(
        result.capture.prediction.losses[1:], -np.log(chances[np.arange(339), ids[1:]]), atol=1e-4
    )
    model.model.layers[1].self_attn.o_proj.weight.data[:, 16:24] = 0
    without = eager(model, input_ids=[ids]).logits[0, -1].softmax(-1).numpy()
    which = tiny_tokenizer().convert_tokens_to_ids([row["token"] for row in rows])
    np.testing.assert_allclose(
        [(row["chance"], row["head_off"]) for row in rows], np.c_[chances[-1], without][which], atol=1e-5
    )
    assert np.abs(chances[-1] - without).max() > 1e-3


def test_a_callers_model_is_left_as_it_was(compute):
    model, tokenizer = tiny_model("gpt2", AutoModelForCausalLM).to(torch.bfloat16).train(), tiny_tokenizer()
    model.lm_head.eval()
    before = {name: value.clone() for name, value in model.state_dict().items()}
    first, second = (compute("attention", (model, tokenizer), text=TEXT, layer=1, head_off=True) for _ in range(2))
    assert first.summary() == second.summary()  # so no dropout
    assert (model.training, model.lm_head.training, model.config._attn_implementation) == (True, False, "eager")
    assert all(
        value.dtype == torch.bfloat16 and value.equal(before[name]) for name, value in model.state_dict().items()
    )
    assert not any(module._forward_pre_hooks for module in model.modules())


def test_a_pass_goes_no_deeper_than_asked_and_another_head_needs_none(compute, pictured, tmp_path):
    source = Source.at(save_tiny(tmp_path, num_hidden_layers=4))
    assert list(compute("attention", source.location, layer=2).capture.layers) == [("self", 2)]
    deep = pictured("attention", source, layer=2, head=3)
    first = deep.capture.layers["self", 0]
    assert (len(deep.capture.layers), pictured("attention", source).layer) == (3, first)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"text": "the " * 65, "past_context": True}, "65 tokens, and the model reads at most 64"),
        ({"text": " "}, "empty"),
        ({"layer": 2}, "layer 2 does not exist: there are 2"),
        ({"head": 4}, "head 4 does not exist"),
        ({"attention": "cross"}, "no cross attention"),
        ({"span": (5, 99)}, "within tokens 0 to 9"),
        ({"head_off": True}, "predicts the next token"),
    ],
)
def test_bad_requests_are_named(compute, settings, message):
    with pytest.raises(InputError, match=message):
        compute("attention", (tiny_model("gpt2"), tiny_tokenizer()), **settings)


def test_a_rotary_model_may_go_past_its_context(compute):
    pair = (tiny_model("llama"), tiny_tokenizer())
    with pytest.raises(AmbiguousInputError, match="70 tokens, and the model reads at most 64"):
        compute("attention", pair, text="the " * 70)
    assert compute("attention", pair, text="the " * 70, past_context=True).map.shape == (70, 70)


def test_nan_weights_are_named(compute):
    model = tiny_model("gpt2")
    model.wte.weight.data[3] = torch.nan
    with pytest.raises(InputError, match="NaN"):
        compute("attention", (model, tiny_tokenizer()), text=TEXT)
