"""Training on MNIST, against scikit-learn and a plain torch.nn loop."""

import warnings
from collections.abc import Iterator

import torch
from sklearn.neural_network import MLPClassifier
from torch import nn

import eigenscope
from eigenscope.engine.devices import to_host
from eigenscope.engine.progress import silent
from eigenscope.engine.runs import finish

from .timing import DATA, Row, fastest

IMAGES = DATA / "digits" / "t10k-images-idx3-ubyte.gz"


def run(device: str) -> Iterator[Row | str]:
    if not IMAGES.is_file():
        yield f"Training skipped: there is no {IMAGES}"
        return
    result = eigenscope.compute("network", IMAGES, device=device)
    data, scores = result.run.data, {}

    def by_scikit_learn() -> None:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            model = MLPClassifier((256, 128, 64), batch_size=128, max_iter=20, n_iter_no_change=20, random_state=0)
            model.fit(to_host(data.x), to_host(data.y))
        scores["scikit-learn"] = model.score(to_host(data.held_x), to_host(data.held_y))

    def by_torch() -> None:
        torch.manual_seed(0)
        layers = (nn.Linear(784, 256), nn.ReLU(), nn.Linear(256, 128), nn.ReLU(), nn.Linear(128, 64), nn.ReLU())
        model = nn.Sequential(*layers, nn.Linear(64, 10)).to(device)
        optimiser = torch.optim.Adam(model.parameters())
        for _ in range(20):
            for rows in torch.randperm(len(data.x), device=device).split(128):
                optimiser.zero_grad()
                nn.functional.cross_entropy(model(data.x[rows]), data.y[rows]).backward()
                optimiser.step()
        scores["torch.nn"] = float((model(data.held_x).argmax(1) == data.held_y).float().mean())

    ours = fastest(lambda: finish(result.run, silent), 4, device)
    for peer, work, goal in (("scikit-learn", by_scikit_learn, 2), ("torch.nn", by_torch, 1)):
        theirs = fastest(work, 3, device)
        note = f"accuracy {result.summary()['accuracy']:.3f} and {scores[peer]:.3f}"
        yield Row("MNIST, 8,000 images, 20 epochs", ours, peer, theirs, goal, note)
