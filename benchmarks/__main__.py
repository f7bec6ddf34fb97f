"""Prints our figure, the peer's and the ratio, for every benchmark or for those named."""

import argparse
import os
from importlib import import_module

ENGINE = ("pagerank", "clusters", "layout", "pca", "vectors", "training", "factoring", "attention", "rope", "meshes")
WINDOW = ("startup", "interaction", "drawing", "browsing", "panning", "orbiting", "watching", "stalls")
ON_REQUEST = ("huge_graph",)


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/benchmark", description=__doc__)
    parser.add_argument(
        "names", nargs="*", help=f"any of {', '.join(ENGINE + WINDOW + ON_REQUEST)}; engine runs those with no window"
    )
    parser.add_argument("--device", default="cpu", choices=("cpu", "cuda", "mps"))
    options = parser.parse_args()
    for variable in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):  # they slow the peers that run on NumPy
        os.environ.pop(variable, None)
    names = ENGINE if options.names == ["engine"] else options.names or ENGINE + WINDOW
    if unknown := set(names) - {*ENGINE, *WINDOW, *ON_REQUEST}:
        parser.error(f"no such benchmark: {', '.join(unknown)}")
    for name in names:
        for row in import_module(f"benchmarks.{name}").run(options.device):
            print(row, flush=True)


main()
