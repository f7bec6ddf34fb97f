import numpy as np
import pytest
import scipy.io
import torch
from peft import LoraConfig, get_peft_model
from transformers import AutoModelForCausalLM

from eigenscope import InputError
from eigenscope.engine.devices import CPU, precise, to_host
from eigenscope.engine.explanation import Selection
from eigenscope.engine.sources import Source
from eigenscope.engine.svd.factors import top_svd
from tests.tiny_models import TEXT, save_tiny, tiny_model, tiny_tokenizer

WEIGHT = "model.layers.1.mlp.up_proj.weight"


@pytest.mark.parametrize("seed", range(4))
def test_figures_match_numpy(compute, seed):
    random = np.random.default_rng(seed)
    a = random.normal(size=(random.integers(9, 40), 8 - seed)) @ random.normal(size=(8 - seed, 8))
    result, values = compute("matrix", a, rank=3), np.linalg.svd(a, compute_uv=False)
    summary = result.summary()
    np.testing.assert_allclose(result.arrays()["singular_values"], values, atol=1e-12)
    assert summary["relative_error"] == pytest.approx(np.linalg.norm(values[3:]) / np.linalg.norm(a))
    assert summary["rank"] == np.linalg.matrix_rank(a) == 8 - seed
    assert seed or summary["condition"] == pytest.approx(np.linalg.cond(a))
    terms = sum(row[-1] for row in result.explain(Selection("a", 2, 5)).rows)
    assert terms == pytest.approx(result.figures()["approximation"].value(2, 5))
    assert result.checks()[0].passed


@pytest.mark.parametrize(
    "values",
    [np.arange(1, 301) ** -1.0, np.arange(1, 301) ** -0.2, 0.5 ** np.arange(300), np.arange(300) < 5, np.ones(300)],
    ids=range(5),
)
def test_the_top_values_are_found_on_any_spectrum(device, values):
    random = np.random.default_rng(0)
    u, v = (np.linalg.qr(random.normal(size=(size, 300)))[0] for size in (500, 400))
    a = torch.from_numpy((u * values) @ v.T).float().to(precise(device))
    svd = top_svd(a, 16)
    np.testing.assert_allclose(to_host(svd.values), values[:16][: len(svd.values)], rtol=1e-3, atol=2e-6)
    assert svd.lost(a, 16) ** 0.5 <= np.linalg.norm(values[16:]) * 1.001 + 1e-5


def test_files_typed_matrices_and_denoising(compute, data, write):
    path = data / "graphs/mtx/west0067.mtx"
    theirs = np.linalg.svd(scipy.io.mmread(path, spmatrix=False).toarray(), compute_uv=False)
    np.testing.assert_allclose(compute("matrix", path).arrays()["singular_values"], theirs)
    for result in (compute("matrix", values="[[3, 0], [4, 5]]"), compute("matrix", write("m.csv", "3;0\n4;5,0"))):
        np.testing.assert_allclose(result.arrays()["singular_values"] ** 2, [45, 5])
    summary = compute("matrix", data / "faces/att_faces/s1/1.pgm", noise=0.2, rank=5).summary()
    assert summary["noise_after"] < summary["noise_before"] / 2
    with pytest.raises(InputError, match="as many finite numbers"):
        compute("matrix", values="1 2; 3")


@pytest.mark.parametrize("values", ["2 1; 0 -1", "0 1; -1 0", "1 2 0; 0 1 3; 1 0 -2", "1 1; 1 1"])
def test_the_three_moves_end_at_the_matrix_and_start_at_none(compute, values):
    part = compute("matrix", view="geometry", values=values).part
    np.testing.assert_allclose(part.at_frame(90), part.matrix, atol=1e-12)
    np.testing.assert_allclose(part.at_frame(17) @ part.at_frame(17).T, part.at_frame(0), atol=1e-12)


@pytest.mark.parametrize("cutoff", [1e-10, 0.05])
def test_least_squares_is_numpys_pseudo_inverse(compute, cutoff):
    table = np.random.default_rng(0).normal(size=(30, 6)) * [1, 1, 1, 0.01, 0, 1]
    solution = compute("matrix", table, view="solve", cutoff=cutoff).arrays()["solution"]
    np.testing.assert_allclose(solution, np.linalg.pinv(table[:, :5], cutoff) @ table[:, 5], atol=1e-9)


@pytest.mark.parametrize(
    ("kind", "modules", "is_rs"), [("llama", ["q_proj", "up_proj", "embed_tokens"], True), ("gpt2", ["c_attn"], False)]
)
@pytest.mark.filterwarnings("ignore::UserWarning", "ignore::RuntimeWarning")
def test_an_adapters_change_is_pefts(compute, tmp_path, kind, modules, is_rs):
    options = {"rank_pattern": {"up_proj": 2}, "alpha_pattern": {r"layers\.0\.self_attn\.q_proj": 3}}
    with CPU:
        config = LoraConfig(
            r=4, lora_alpha=16, target_modules=modules, use_rslora=is_rs, init_lora_weights=False, **options
        )
        adapted = get_peft_model(tiny_model(kind, AutoModelForCausalLM), config)
        adapted.save_pretrained(tmp_path, save_embedding_layers=False)
    layers = compute("matrix", tmp_path).summary()["layers"]
    assert len(layers) == (5 if is_rs else 2)
    for layer in layers:
        delta = to_host(adapted.base_model.model.get_submodule(layer["name"]).get_delta_weight("default"))
        np.testing.assert_allclose(
            layer["singular_values"], np.linalg.svd(delta, compute_uv=False)[: layer["r"]], rtol=1e-4
        )
        np.testing.assert_allclose(
            to_host(compute("matrix", tmp_path, tensor=layer["name"]).opened.a), delta, atol=1e-5
        )


def test_a_sharded_bfloat16_checkpoint_and_what_moved_in_it(compute, tmp_path):
    with CPU, torch.no_grad():
        model = tiny_model("llama", AutoModelForCausalLM).bfloat16()
        model.save_pretrained(tmp_path / "a", max_shard_size="10KB")
        before = model.get_parameter(WEIGHT).float()
        model.get_parameter(WEIGHT).add_(torch.randn(48, 2) @ torch.randn(2, 32))
        model.save_pretrained(tmp_path / "b")
    np.testing.assert_array_equal(to_host(compute("matrix", tmp_path / "a", tensor=WEIGHT).opened.a), before.numpy())
    (change,) = compute("matrix", tmp_path / "a", against=str(tmp_path / "b")).summary()["changes"]
    assert (change["name"], change["share"]) == (WEIGHT, pytest.approx(1, abs=1e-3))
    assert change["moved"] == pytest.approx(
        float((model.get_parameter(WEIGHT).detach() - before).norm() / before.norm())
    )
    with pytest.raises(InputError, match=r"Which of the \d+ tensors"):
        compute("matrix", tmp_path / "a")


def test_truncating_matches_a_model_with_that_weight_and_leaves_no_trace(pictured, tmp_path):
    source, choices = Source.at(save_tiny(tmp_path)), {"view": "truncate", "tensor": WEIGHT, "rank": 2}
    losses = pictured("matrix", source, text=TEXT, **choices).summary()["losses"]
    with CPU, torch.no_grad():
        model, ids = tiny_model("llama", AutoModelForCausalLM), tiny_tokenizer()(TEXT, return_tensors="pt")["input_ids"]
        whole, (u, sigma, vt) = float(model(ids, labels=ids).loss), torch.linalg.svd(model.get_parameter(WEIGHT))
        model.get_parameter(WEIGHT).copy_(u[:, :2] * sigma[:2] @ vt[:2])
        assert losses == pytest.approx([whole, float(model(ids, labels=ids).loss)], abs=1e-4)
    assert pictured("matrix", source, text=f"{TEXT} ", truncated=False, **choices).summary()["losses"] == pytest.approx(
        [whole] * 2, abs=1e-4
    )


@pytest.mark.parametrize(
    ("offset", "scale", "kind"), [(1e3, 1, "f4"), (1e5, 1, "f8"), (1e9, 1, "f8"), (0, 1e-25, "f4"), (0, 1e18, "f4")]
)
def test_a_large_mean_or_an_extreme_scale_hides_no_value(compute, offset, scale, kind):
    a = (scale * np.random.default_rng(0).normal(size=(300, 200)) + offset).astype(kind)
    result = compute("matrix", a, rank=10, whole=False)
    np.testing.assert_allclose(
        result.arrays()["singular_values"][:10], np.linalg.svd(a.astype(float))[1][:10], rtol=2e-3
    )
    assert result.checks()[0].passed


def test_a_line_is_given_in_its_own_units_and_a_first_row_of_0_1_2_is_data(compute, write):
    assert compute("matrix", write("l.csv", "x,y\n1,2\n2,4\n4,8"), view="solve").summary()[
        "polynomial"
    ] == pytest.approx([0, 2], abs=1e-12)
    assert compute("matrix", write("m.csv", "0,1,2\n3,4,5\n6,7,8")).summary()["shape"] == [3, 3]
