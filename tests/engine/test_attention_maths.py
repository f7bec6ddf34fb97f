"""Maps, what-ifs, scores, rollout and explanations, against NumPy, SciPy and autograd."""

from dataclasses import replace
from functools import reduce

import numpy as np
import pytest
import torch
from scipy.special import softmax
from scipy.stats import entropy

from eigenscope import InputError
from eigenscope.engine.attention import experiments
from eigenscope.engine.attention.survey import profile
from eigenscope.engine.devices import to_host
from eigenscope.engine.explanation import Selection, number
from eigenscope.engine.progress import silent
from eigenscope.engine.transformer.head import Head, Mask, StoredMap
from tests.engine.test_attention_models import FAMILIES, eager
from tests.tiny_models import TEXT, tiny_model, tiny_tokenizer


@pytest.mark.parametrize("seed", range(12))
def test_any_block_under_any_mask_is_normalised_over_its_whole_row(seed, device):
    random = np.random.default_rng(seed)
    q, k = random.normal(size=(2, 900, 4)).astype(np.float32)
    gap = np.subtract.outer(np.arange(900), np.arange(900))
    allowed = [gap >= 0, (gap >= 0) & (gap < 70), abs(gap) < 300, gap % 3 == 0][seed % 4]
    head = Head(
        *(torch.from_numpy(x).to(device) for x in (q, k, k)), 0.5, Mask.of(torch.from_numpy(allowed).to(device))
    )
    expected = np.where(allowed, softmax(np.where(allowed, q @ k.T / 2, -np.inf), axis=1), np.nan)
    rows, columns = (slice(*np.sort(random.choice(900, 2, replace=False))) for _ in range(2))
    np.testing.assert_allclose(to_host(head.weights(rows, columns, torch.nan)), expected[rows, columns], rtol=1e-4)


def test_what_ifs(compute):
    plain = compute("attention")
    q, k, causal = to_host(plain.map.q), to_host(plain.map.k), np.tri(10, dtype=bool)
    cosines = (q / np.linalg.norm(q, axis=1)[:, None]) @ (k / np.linalg.norm(k, axis=1)[:, None]).T
    cases = [
        ({"divide_by": "1"}, q @ k.T),
        ({"divide_by": "d", "temperature": 0.1}, q @ k.T / 0.4),
        ({"similarity": "cosine"}, cosines),
    ]
    for settings, scores in cases:
        result = compute("attention", **settings)
        np.testing.assert_allclose(
            result.arrays()["weights"], softmax(np.where(causal, scores, -np.inf), axis=1), atol=1e-6
        )
        assert "what if" in result.caption
    np.testing.assert_allclose(
        compute("attention", masking="after").arrays()["weights"], softmax(q @ k.T / 2, axis=1) * causal, atol=1e-6
    )


def test_mean_and_rollout(compute):
    model = tiny_model("llama", num_hidden_layers=3)
    mean, rolled = (
        compute("attention", (model, tiny_tokenizer()), text=TEXT, layer=2, show=show) for show in ("mean", "rollout")
    )
    means = [layer[0].mean(0).numpy() for layer in eager(model, input_ids=[mean.axes[0].ids]).attentions]
    np.testing.assert_allclose(mean.arrays()["weights"], means[2], atol=1e-6)
    np.testing.assert_allclose(
        rolled.arrays()["weights"], reduce(np.matmul, [(a + np.eye(17)) / 2 for a in means[::-1]]), atol=1e-6
    )
    assert np.mean([row[1] for row in mean.explain(Selection("weights", 5, 2)).rows]) == pytest.approx(means[2][5, 2])


def test_scores_of_heads_built_to_have_them(device):
    ids, i = torch.arange(600, device=device) % 200, np.arange(600)

    def scores(keys):
        return profile(StoredMap(torch.from_numpy(np.eye(600)[keys.clip(0)]).to(device)), ids, range(100), silent)[1]

    assert scores(i - 1) == pytest.approx(
        {"previous": 1, "distance": 599 / 600, "entropy": 0, "first": 1 / 599, "induction": 0, "span": 1 / 500},
        abs=1e-6,
    )
    assert (scores(i - 199)["induction"], scores(0 * i)["first"], scores(0 * i)["span"]) == (1, 1, 1)
    weights = np.random.default_rng(0).dirichlet(np.ones(600), 600)
    weights[431, 77] += 0.5
    thumbnail, found = profile(
        StoredMap(torch.from_numpy(weights / weights.sum(1)[:, None]).to(device)), ids, None, silent
    )
    assert found["entropy"] == pytest.approx(entropy(weights, axis=1).mean(), rel=1e-5)
    assert np.unravel_index(thumbnail.argmax(), (32, 32)) == (431 * 32 // 600, 77 * 32 // 600)


def test_only_the_root_of_d_keeps_variance_and_gradients_steady(device):
    found = experiments.scaling(device)
    d = np.array(found.widths)
    np.testing.assert_allclose(to_host(found.variances), [d, d / d, 1 / d], rtol=0.35)
    undivided, root, whole = to_host(found.gradients)
    assert root.max() < 2 * root.min()
    assert max(undivided[-1], whole[-1]) < root[-1] / 10


def test_gradients_under_both_maskings_match_autograd(compute, device):
    head, hidden = compute("attention").map, torch.arange(10, device=device) > 4
    scores = head.raw_scores(slice(4, 5))[0].requires_grad_()
    both = (scores.masked_fill(hidden, -torch.inf).softmax(0), scores.softmax(0).masked_fill(hidden, 0))
    expected = torch.stack([torch.autograd.grad((w @ head.v).norm(), scores)[0].abs() for w in both])
    torch.testing.assert_close(experiments.masking(head, 4), expected)
    assert expected[0, 5:].max() == 0 < expected[1, 5:].min()


def test_a_typed_example(compute):
    result = compute("attention", example="I: 1 0 2\nlike 0, 1, 0\n[3, 3, 1]")
    assert (result.summary()["tokens"], result.matrices["x"].whole().tolist()) == (
        ["I", "like", "x2"],
        [[1, 0, 2], [0, 1, 0], [3, 3, 1]],
    )
    with pytest.raises(InputError, match="line 2 of X"):
        compute("attention", example="a 1 2\nb 1")


def test_the_check_notices_a_wrong_scale_and_explanations_add_up(compute):
    result = compute("attention")
    assert not replace(result, layer=replace(result.layer, scale=1.0)).checks()[0].passed
    for name, factor in (("scores", result.map.scale), ("output", 1), ("q", 1), ("v", 1)):
        total = sum(row[-1] for row in result.explain(Selection(name, 5, 2)).rows)
        assert factor * total == pytest.approx(result.matrices[name].value(5, 2), abs=1e-5)


@pytest.mark.parametrize(
    ("model_type", "phrase"),
    [
        ("gpt2", "comes from; click"),
        ("roberta", "comes from; click"),
        ("llama", "turned by its position"),
        ("qwen3", "rescaled"),
        ("gemma2", "Soft cap"),
        ("gpt_oss", "the sink"),
    ],
)
def test_a_cell_is_traced_through_what_its_model_does(compute, model_type, phrase):
    model = tiny_model(model_type, **dict(FAMILIES)[model_type])
    result = compute("attention", (model, tiny_tokenizer()), text=TEXT, layer=1, head=3)
    steps = result.explain(Selection("weights", 6, 4)).steps
    assert any(phrase in step.caption for step in steps)
    (fraction,) = [step.lines[0] for step in steps if step.caption.startswith("Softmax")]
    exponent, total = (
        float(text.replace("\\text{−", "-").strip("}"))
        for text in fraction.split(r"\frac{e^{")[2].split(" = ")[0].split("}}{")
    )
    assert fraction.endswith(number(result.matrices["weights"].value(6, 4)))
    assert np.exp(exponent) / total == pytest.approx(result.matrices["weights"].value(6, 4), rel=2e-3)
