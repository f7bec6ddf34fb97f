import json
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import save_file
from scipy.special import softmax
from transformers import AutoModelForCausalLM, AutoModelForSeq2SeqLM

from eigenscope import InputError
from tests.engine.test_attention_models import FAMILIES
from tests.tiny_models import TEXT, tiny_model, tiny_tokenizer

Q, K = (np.random.default_rng(0).normal(size=(heads, 5, 8)).astype(np.float32) for heads in (4, 2))
MAPS = softmax(Q @ K.repeat(2, axis=0).swapaxes(1, 2) / np.sqrt(8), axis=-1).astype(np.float32)


@pytest.mark.parametrize("model_type", ["mistral", "gemma2", "gpt_oss", "t5"])
def test_a_capture_opens_without_its_model(compute, tmp_path, model_type):
    if model_type == "t5":
        model, chosen = (
            tiny_model("t5", AutoModelForSeq2SeqLM, d_kv=8, num_decoder_layers=2, decoder_start_token_id=1),
            {"attention": "decoder"},
        )
    else:
        model, chosen = tiny_model(model_type, AutoModelForCausalLM, **dict(FAMILIES)[model_type]), {}
    live = compute("attention", (model, tiny_tokenizer()), text=TEXT, layer=1, head=2, capture_layers="1", **chosen)
    live.save(tmp_path / "run.capture")
    saved = compute("attention", tmp_path / "run.capture", head=2, **chosen)
    np.testing.assert_allclose(saved.arrays()["weights"], live.arrays()["weights"], atol=1e-6)
    assert (saved.summary(), saved.next_tokens()) == (live.summary(), live.next_tokens())
    np.testing.assert_array_equal(saved.capture.prediction.losses.cpu(), live.capture.prediction.losses.cpu())
    assert (saved.checks()[0].claim, saved.checks()[0].passed) == ("matches the model", True)
    with pytest.raises(InputError, match="layer 0 was not saved; the file has 1"):
        compute("attention", tmp_path / "run.capture", layer=0)


def test_a_capture_of_format_1_still_opens(compute):
    """Written from a tiny random Mistral with a window of 4."""
    result = compute("attention", Path(__file__).parent / "files/capture-format-1.safetensors", head=1)
    weights = result.arrays()["weights"]
    assert result.summary()["tokens"] == TEXT.split()[:6]
    assert (weights > 0).sum(1).tolist() == [1, 2, 3, 4, 4, 4]
    assert result.checks()[0].passed
    assert len(result.next_tokens()) == 12


def test_your_own_queries_and_keys_in_every_container(compute, tmp_path):
    np.savez(tmp_path / "a.npz", Q=Q, K=K.astype(">f8"), tokens=list("abcde"))
    save_file({"query": Q[None], "key": K[None]}, tmp_path / "a.safetensors", {"tokens": json.dumps(list("abcde"))})
    np.save(tmp_path / "q.npy", Q)
    np.save(tmp_path / "k.npy", K)
    for name, settings in (("a.npz", {}), ("a.safetensors", {}), ("q.npy", {"tokens": "a\nb\nc\nd\ne\n"})):
        result = compute("attention", tmp_path / name, head=3, **settings)
        np.testing.assert_allclose(result.arrays()["weights"], MAPS[3], atol=1e-6)
        assert (result.summary()["tokens"], result.checks()[0].passed) == (list("abcde"), True)
    assert not np.triu(compute("attention", tmp_path / "a.npz", causal=True).arrays()["weights"], 1).any()


@pytest.mark.parametrize("maps", [MAPS[3], MAPS[3:], MAPS[None, None, 3:], MAPS[3, :2]], ids=["2", "3", "5", "cross"])
def test_ready_maps(compute, tmp_path, maps):
    np.save(tmp_path / "mine.npy", maps)
    result = compute("attention", tmp_path / "mine.npy")
    np.testing.assert_array_equal(result.arrays()["weights"], maps.reshape(-1, 5))
    assert (result.checks(), result.explain(None).steps[0].caption[:11]) == ([], "As the file")


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"q": Q, "k": K[..., :3]}, "do not fit together"),
        ({"q": Q * np.nan, "k": K}, "“q” holds NaN"),
        ({"q": Q}, "needs q and k, or weights; it has q"),
        ({"stuff": Q}, "no attention weights"),
        ({"weights": MAPS, "tokens": ["a"]}, "1 tokens for 5 keys"),
        ({"q": np.array([{}]), "k": K}, "pickled objects"),
    ],
)
def test_bad_tensors_are_named(compute, tmp_path, arrays, message):
    np.savez(tmp_path / "a.npz", **arrays)
    with pytest.raises(InputError, match=f"a.npz: .*{message}"):
        compute("attention", tmp_path / "a.npz")


def test_cut_files_and_bad_layer_lists_are_named(compute, tmp_path):
    compute("attention").save(tmp_path / "a.safetensors")
    np.savez(tmp_path / "a.npz", q=Q, k=K)
    np.save(tmp_path / "a.npy", MAPS)
    for path in tmp_path.iterdir():
        path.write_bytes(path.read_bytes()[:-40])
        with pytest.raises(InputError, match="cut short"):
            compute("attention", path)
    for layers, message in (("0-3", "layer 3 does not exist"), ("all", "no layer or range")):
        with pytest.raises(InputError, match=message):
            compute("attention", capture_layers=layers).save(tmp_path / "b")
