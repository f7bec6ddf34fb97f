"""The network lab's settings."""

from functools import partial
from typing import Literal

from ..settings import Settings, setting

Topic = Literal["train", "example", "bending", "activations", "race"]
Kind = Literal["relu", "tanh", "sigmoid", "gelu", "gelu-tanh", "gelu-sigmoid", "swish", "sine", "snake"]
Sample = Literal["digits", "spiral", "circles", "moons", "xor", "wave"]

_NETWORK = ("train", "example", "bending")
_network, _racing = partial(setting, topics=_NETWORK), partial(setting, topics=("race",))
_training = partial(setting, group="Training", topics=(*_NETWORK, "race"))
_snake = partial(setting, group="Snake")
_reading = partial(setting, group="Files", folded=True)


class NetworkSettings(Settings):
    view: Topic | None = setting(
        None,
        "View",
        "What to show. Automatic: the race for a sound or with --racers, else training.",
        is_topic=True,
        parts=("Train", "One example", "Bend or collapse", "Activations", "Periodic race"),
    )
    dataset: Sample | None = _network(None, "Data", "Without a file. Automatic: the digits, or the spiral for bending.")
    target: str | None = setting(
        None, "Target", "The table's column to predict, or its signal: a name, or a number from 0.", is_column=True
    )
    hidden: tuple[int, ...] | None = setting(
        None,
        "Hidden layers",
        "Their widths, or 0 for none. Automatic: 256 128 64 for images, and smaller for less.",
        topics=(*_NETWORK, "race"),
    )
    activation: Kind | None = _network(None, "Activation", "Between the layers. Automatic: relu.")
    nonlinear: bool = _network(True, "Nonlinear", "Without the activation, the layers are one matrix.")
    layer: int = setting(0, "Layer", "The layer in the heatmaps, from 0.", ge=0, slider=True, topics=("train",))
    page: int = setting(
        0, "Image page", "Which of the first layer's rows are shown, from 0.", ge=0, slider=True, topics=("train",)
    )
    example: int = setting(0, "Example", "Which held-out row, from 0.", ge=0, slider=True, topics=("example",))
    drawing: str | None = setting(
        None, "Drawing", "An example as strokes in a square of 100: 30,20 70,20; 45,20 45,90.", topics=("example",)
    )
    depth: int = setting(
        12, "Depth", "Of the networks whose gradients are compared.", ge=2, le=60, slider=True, topics=("activations",)
    )

    racers: str | None = _racing(None, "Racers", "Activations apart by commas. Automatic: relu, tanh, sine, snake.")
    signal: Literal["two tones", "sine", "square", "sawtooth", "trend"] = _racing(
        "two tones", "Signal", "Without a file."
    )
    harmonics: int = _racing(5, "Harmonics", "Of the Fourier series.", ge=1, le=40, slider=True)
    start: int | None = setting(
        None, "First sample", "Of the part to use, from 0. Automatic: past any silence.", ge=0, slider=True
    )
    length: int | None = setting(None, "Samples", "Of that part. Automatic: eight periods.", ge=32, le=100_000)

    optimiser: Literal["adam", "sgd"] = _training("adam", "Optimiser", "Adam, or plain gradient descent.")
    learning_rate: float | None = _training(
        None, "Learning rate", "Automatic: by the optimiser and the data.", gt=0, le=1e30, logarithmic=(1e-5, 10)
    )
    batch_size: int = _training(128, "Batch size", "Rows to a step.", ge=1)
    epochs: int | None = _training(None, "Epochs", "Automatic: 20, or enough for 600 steps or more.", ge=0, le=100_000)
    seed: int = _training(0, "Seed", "Of the split, the first weights and the order of the rows.", ge=0, le=2**31)

    alpha: float = _snake(1.0, "α", "Snake's frequency in x + sin²(αx)/α.", ge=0, le=10, slider=True)
    learn_alpha: bool = _snake(False, "Learn α", "Trains an α for each neuron.")
    frequencies: int = _snake(1, "Frequencies", "Takes the mean of the terms at α, 2α, ….", ge=1, le=8, slider=True)

    weights: str | None = _reading(None, "Start from", "A safetensors file of weights.", is_path=True, topics=_NETWORK)
    labels: str | None = _reading(None, "Labels", "The IDX file of labels. Automatic: beside the images.", is_path=True)
    task: Literal["classes", "numbers"] | None = _reading(
        None, "Predict", "Automatic: classes for text or a few whole numbers."
    )
    columns: str | None = _reading(None, "Columns", "The inputs, apart by commas. Automatic: all the others.")
    sheet: str | None = _reading(None, "Sheet", "The workbook's sheet.")
    header: bool | None = _reading(None, "Header row", "Whether the first row names the columns.")
    decimal: Literal["point", "comma"] | None = _reading(None, "Decimal mark", "Of the table's numbers.")
