import numpy as np
import pytest
import torch
from torch.utils.flop_counter import FlopCounterMode
from transformers import AutoModelForCausalLM

from eigenscope import InputError
from eigenscope.engine.devices import CPU
from eigenscope.engine.gemm.timing import flops_of
from eigenscope.engine.sources import Source
from tests.tiny_models import save_tiny, tiny_model


def test_a_timing_is_its_flops_over_its_best_time(compute):
    assert round(flops_of(32 * 1024, 1024, 1024) / 1e9, 1) == 68.7
    result = compute("gemm", m=300, k=200, n=100)
    assert result.summary()["gflops"] == pytest.approx(12e6 / result.arrays()["seconds"].min() / 1e9)
    assert result.checks()[0].passed
    with pytest.raises(InputError, match="needs"):
        compute("gemm", m=10**7, k=10**6)


@pytest.mark.parametrize("way", ["dots", "outer", "tiles"])
def test_each_way_ends_at_the_product(compute, way):
    arrays = compute("gemm", view="animate", way=way).arrays()
    np.testing.assert_array_equal(arrays["c"], arrays["a"] @ arrays["b"])


def test_gpt2s_count_is_the_textbook_one(pictured):
    tokens, width, layers = 2 * 100, 768, 12
    expected = layers * (24 * tokens * width**2 + 4 * tokens * 100 * width) + 2 * tokens * width * 50257
    with CPU:
        assert pictured("gemm", view="model", batch=2, length=100).flops == expected


def test_the_count_from_a_config_is_torchs_on_the_real_model(compute, tmp_path):
    with CPU:
        result = compute("gemm", save_tiny(tmp_path, num_key_value_heads=2) / "config.json", batch=3, length=20)
        with FlopCounterMode(display=False) as counter, torch.no_grad():
            tiny_model("llama", AutoModelForCausalLM, num_key_value_heads=2)(torch.zeros(3, 20, dtype=torch.long))
    assert result.summary()["flops"] == counter.get_total_flops()
    assert {"name": "model.layers.*.self_attn.k_proj", "count": 2, "m": 60, "k": 32, "n": 16}.items() in [
        {key: entry[key] for key in ("name", "count", "m", "k", "n")}.items() for entry in result.summary()["products"]
    ]


@pytest.mark.parametrize("name", ["gpt-j-6b", "gemma-3-27b", "deepseek-v3"])
def test_real_configs_are_counted_with_their_output_layer(pictured, data, name):
    with CPU:
        result = pictured("gemm", Source.at(data / "rope" / name), length=16)
    assert result.products[-1].name == "lm_head"
    assert result.checks()[0].passed
