import gzip
import struct
from dataclasses import replace
from typing import get_args

import numpy as np
import pytest
import scipy.io.wavfile
import torch
from safetensors.torch import load_file, save_file
from torch import nn

from eigenscope import InputError
from eigenscope.engine.devices import CPU, to_host
from eigenscope.engine.explanation import Selection
from eigenscope.engine.network.activations import Activation
from eigenscope.engine.network.layers import Network
from eigenscope.engine.network.settings import Kind
from eigenscope.engine.network.verify import gradient_check
from eigenscope.engine.progress import silent
from eigenscope.engine.runs import Playhead, finish

SNAKES = [Activation("snake", alpha, count, True) for alpha, count in ((0.7, 1), (2.0, 3), (1e-7, 2), (0.0, 1))]


@pytest.mark.parametrize("activation", [*map(Activation, (*get_args(Kind), "none")), *SNAKES], ids=str)
@pytest.mark.parametrize("outputs", [1, 4])
def test_the_written_out_backward_pass_matches_autograd(device, activation, outputs):
    random = np.random.default_rng(outputs)
    network = Network.seeded([5, *random.integers(2, 30, 3).tolist(), outputs], activation, 1, device)
    x = torch.from_numpy(random.normal(size=(9, 5))).float().to(device)
    y = torch.from_numpy(random.integers(0, 4, 9) if outputs > 1 else random.normal(size=9).astype("f")).to(device)
    assert gradient_check(network, x, y).error < 1e-8


def test_the_check_notices_a_wrong_slope(device, monkeypatch):
    network, x = Network.seeded([2, 4, 1], Activation("tanh"), 0, device), torch.ones(3, 2, device=device)
    monkeypatch.setattr(Activation, "slope", lambda self, z, h, alpha: 1 - h)
    assert not gradient_check(network, x, x[:, 0]).passed


@pytest.mark.parametrize("optimiser", ["adam", "sgd"])
def test_training_follows_torch_optim_step_for_step(compute, optimiser):
    result = compute("network", hidden=(64, 32), activation="tanh", epochs=6, batch_size=4000, optimiser=optimiser)
    run = result.run
    with torch.device(run.data.x.device):
        model = nn.Sequential(nn.Linear(784, 64), nn.Tanh(), nn.Linear(64, 32), nn.Tanh(), nn.Linear(32, 10))
        for layer, weight, bias in zip(model[::2], run.first.network.weights, run.first.network.biases, strict=True):
            layer.load_state_dict({"weight": weight, "bias": bias})
        theirs = {"adam": torch.optim.Adam, "sgd": torch.optim.SGD}[optimiser](model.parameters(), run.plan.rate)
        with CPU:
            for _ in range(6):
                theirs.zero_grad()
                nn.functional.cross_entropy(model(run.data.x), run.data.y).backward()
                theirs.step()
        np.testing.assert_allclose(to_host(result.state.outputs), to_host(model(run.data.held_x)), atol=2e-4)


def test_mnist_reaches_its_accuracy(compute, data):
    summary = compute("network", data / "digits/t10k-images-idx3-ubyte.gz").summary()
    assert (summary["widths"], summary["parameters"]) == ([784, 256, 128, 64, 10], 242_762)
    assert summary["accuracy"] >= 0.95


def test_a_run_repeats_from_its_seed_wherever_it_is_paused(compute):
    first, other = (compute("network", dataset="moons", epochs=9, seed=seed) for seed in (3, 4))
    state = first.run.start()
    for _ in range(11):
        state = first.run.advance(state)
    state = first.run.rush(state, 60, silent)
    assert all(map(torch.equal, state.network.tensors, first.state.network.tensors))
    assert not torch.equal(other.state.network.weights[0], first.state.network.weights[0])


def test_a_diverging_run_stops_on_its_last_finite_state(compute):
    result = compute("network", dataset="wave", optimiser="sgd", learning_rate=5)
    assert result.summary()["diverged"]
    assert f"diverged at step {result.state.step + 1}" in result.notes[0]
    assert all(np.isfinite(array).all() for array in result.arrays().values())
    assert result.run.advance(replace(result.state, stopped="")).step == result.state.step < 20


def test_without_activations_the_layers_are_one_matrix_and_the_spiral_is_lost(compute):
    flat, bent = (compute("network", view="bending", hidden=(32, 1, 32)[::step], nonlinear=step > 1) for step in (1, 2))
    assert (flat.summary()["rank"], bent.summary()["rank"]) == (1, 2)
    assert flat.summary()["collapse_error"] < 1e-5 < 0.1 < bent.summary()["collapse_error"]
    assert flat.summary()["accuracy"] < 0.75 < 0.97 < bent.summary()["accuracy"]
    rows = flat.planes["boundary"][0].field[..., 0]
    assert (np.abs(np.diff(rows, axis=1)).sum(1) <= 1).all()  # a straight line is crossed once


def test_saved_weights_load_here_and_in_torch(compute, tmp_path):
    trained = compute("network", dataset="xor", activation="snake", learn_alpha=True, epochs=5)
    trained.save(tmp_path / "w.safetensors")
    loaded = compute("network", dataset="xor", weights=str(tmp_path / "w.safetensors"))
    assert torch.equal(loaded.state.outputs, trained.state.outputs)
    with pytest.raises(InputError, match="from 2 inputs to 2, and the data from 784 to 10"):
        compute("network", weights=str(tmp_path / "w.safetensors"))
    with CPU:
        model = nn.Sequential(nn.Linear(2, 7), nn.ReLU(), nn.Linear(7, 2))
        save_file(model.state_dict(), tmp_path / "t.safetensors")
        theirs = compute("network", dataset="xor", weights=str(tmp_path / "t.safetensors"))
        np.testing.assert_allclose(
            to_host(theirs.state.outputs), to_host(model(theirs.run.data.held_x.cpu())), atol=1e-6
        )
        theirs.save(tmp_path / "again.safetensors")
        assert not model.load_state_dict(load_file(tmp_path / "again.safetensors"), strict=False).missing_keys


def test_weights_of_format_1_still_open(compute, request):
    result = compute(
        "network", dataset="moons", weights=str(request.path.parent / "files/network-format-1.safetensors")
    )
    assert result.summary()["accuracy"] > 0.95


def test_a_table_is_scaled_by_its_training_rows_alone(compute, data):
    path = data / "tables/penguins.csv"
    classes, numbers = (
        compute("network", path, target="species"),
        compute("network", path, target="body_mass_g", epochs=30),
    )
    assert classes.summary()["accuracy"] > 0.95
    assert 200 < numbers.summary()["rmse"] < 420
    split = numbers.run.data
    np.testing.assert_allclose(to_host(split.x.mean(0)), 0, atol=1e-5)
    assert float(split.held_x.mean(0).abs().max()) > 0.01
    assert "body_mass_g" not in split.rows.inputs


def test_bad_data_is_named(compute, write):
    images = struct.pack(">4I", 2051, 10, 2, 2) + bytes(range(40))
    with pytest.raises(InputError, match="no file of labels lies beside it"):
        compute("network", write("a-images.idx3-ubyte", images))
    write("a-labels-idx1-ubyte.gz", gzip.compress(struct.pack(">2I", 2049, 10) + bytes([0, 1] * 5)))
    assert compute("network", write("a-images.idx3-ubyte", images), epochs=1).summary()["widths"][0] == 4
    with pytest.raises(InputError, match="cut short"):
        compute("network", write("a-images.idx3-ubyte", images[:-1]))
    with pytest.raises(InputError, match="which column should the network predict"):
        compute("network", write("t.csv", "a,b\n1,2.5\n2,4\n3,1"))
    with pytest.raises(InputError, match="needs"):
        compute("network", hidden=(10**6, 10**6))


def test_drawn_digits_are_read_and_every_step_has_its_arithmetic(pictured):
    state = finish(pictured("network").run, silent)
    for digit, drawing in (("7", "25,25 75,22 45,90"), ("1", "50,10 48,90"), ("4", "55,10 20,60 80,58; 62,30 60,92")):
        assert pictured("network", drawing=drawing).at([state]).example.verdict.startswith(digit)
    result = pictured("network", view="example", example=5)
    ahead, back = (result.at([state, Playhead(step)]) for step in (2, 9))
    z = sum(row[-1] for row in ahead.explain(Selection("neuron", 1, 3)).rows) + float(state.network.biases[1][3])
    assert z == pytest.approx(float(ahead.example.forward.sums[1][0, 3]), abs=1e-4)
    neuron = int(back.example.backward.deltas[1].abs().argmax())
    delta = sum(row[-1] for row in back.explain(Selection("neuron", 1, neuron)).rows)
    assert delta == pytest.approx(float(back.example.backward.deltas[1][0, neuron]), rel=1e-3)


def test_gelus_errors_are_the_known_ones_and_sigmoids_gradients_vanish(compute):
    summary = compute("network", view="activations", dataset="xor", epochs=0).summary()
    assert summary["gelu_errors"] == pytest.approx({"gelu-tanh": 4.73e-4, "gelu-sigmoid": 2.03e-2}, rel=0.01)
    first, *_, last = summary["gradient_sizes"]["sigmoid"]
    assert (first / last) ** (1 / 11) == pytest.approx(0.24, abs=0.03)  # σ′ is at most 1/4


def test_a_race_on_a_sound_and_on_a_column(compute, write, tmp_path):
    times = np.arange(8000) / 8000
    tone = 0.5 * np.sin(2 * np.pi * 220 * times) + 0.2 * np.sin(2 * np.pi * 440 * times)
    scipy.io.wavfile.write(tmp_path / "a.wav", 8000, (32767 * np.stack([tone, tone], 1)).astype(np.int16))
    column = write("a.csv", "level\n" + "\n".join(map(str, tone)))
    for path in (tmp_path / "a.wav", column):
        result = compute("network", path, racers="relu, sine", epochs=150)
        errors = {entry["name"]: entry for entry in result.summary()["race"]}
        assert result.racing.series[1] == pytest.approx(8000 / 220, rel=1e-4)
        assert errors["Fourier series"]["outside"] < 1e-3 < errors["sine"]["inside"] < 0.2 < errors["relu"]["outside"]


def test_loaded_weights_are_tested_on_rows_they_never_saw_and_none_is_a_class(compute, write, tmp_path):
    random = np.random.default_rng(0)
    rows = [",".join([*map(str, random.normal(size=6)), random.choice(["None", "Mild"])]) for _ in range(200)]
    path = write("noise.csv", "a,b,c,d,e,f,label\n" + "\n".join(rows))
    trained = compute("network", path, seed=3)
    trained.save(tmp_path / "w.safetensors")
    loaded = compute("network", path, weights=str(tmp_path / "w.safetensors"))
    assert (loaded.summary()["rows"], loaded.summary()["accuracy"]) == (200, trained.summary()["accuracy"])


def test_the_series_finds_the_fundamental_under_a_louder_overtone_after_silence(compute, write):
    turns = np.arange(2000) / 40
    tone = [0] * 500 + list(0.5 * np.sin(2 * np.pi * turns) + np.sin(4 * np.pi * turns))
    result = compute("network", write("h.csv", "level\n" + "\n".join(map(str, tone))), racers="relu", epochs=1)
    assert result.racing.series[1] == pytest.approx(40, rel=1e-4)
