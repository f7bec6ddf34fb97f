"""What each of the GEMM lab's topics finds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray

from ..checks import Check
from ..devices import to_host
from ..explanation import Explanation, Selection, number, step
from ..figures import Chart, Figure, Series, listing, series
from ..progress import Progress, silent
from ..result import Result, relative_error
from ..runs import Animation, Playhead, Run, State
from ..settings import FormHints
from .counting import Product
from .settings import GemmSettings
from .timing import Sweep, Timing, cells_of, flops_of, product_check
from .ways import SIZE, Working, moves_of


@dataclass(frozen=True)
class _Gemm(Result):
    settings: GemmSettings
    place: torch.device

    topic = ""

    @property
    def device(self) -> torch.device:
        return self.place

    def hints(self) -> FormHints:
        return FormHints({"view": self.topic})


@dataclass(frozen=True)
class Animated(_Gemm):
    working: Working

    topic = "animate"
    caption = f"C = A·B, each {SIZE} × {SIZE}"

    def at(self, states: Sequence[State]) -> Self:
        steps = [state.step for state in states if isinstance(state, Playhead)]
        return replace(self, working=Working(self.settings.way, steps[0])) if steps else self

    def runs(self) -> Sequence[Run]:
        count = len(moves_of(self.settings.way))
        return [Animation(self.settings.way, "Step", count, 0.4 if count > 10 else 1.1, count // 2 - 1)]

    def summary(self) -> dict[str, Any]:
        return {"gflops": None}

    def facts(self) -> dict[str, Any]:
        (a, b), c, moves = self.working.factors, self.working.c, moves_of(self.working.way)
        height, depth, width = (part.stop - part.start for part in moves[0])
        return {
            "size": SIZE,
            "moves": len(moves),
            "largest": int((a @ b).max()),
            "rank": int(torch.linalg.matrix_rank(c.nan_to_num())),
            "multiplications": height * depth * width,
            "reads": depth * (height + width),
            "writes": height * width,
        }

    def arrays(self) -> dict[str, NDArray[Any]]:
        return dict(zip("abc", map(to_host, (*self.working.factors, self.working.c)), strict=True))

    def checks(self, progress: Progress = silent) -> list[Check]:
        whole = Working(self.settings.way, len(moves_of(self.settings.way)))
        error = relative_error(whole.c, torch.from_numpy(np.matmul(*to_host(whole.factors))))
        return [Check("the steps add up to A·B", "All the steps, against NumPy's product.", error, 1e-6)]

    def figures(self, selection: Selection | None = None) -> Mapping[str, Figure]:
        return self.working.figures

    def explain(self, selection: Selection | None, step: int = 0) -> Explanation:
        return self.working.explain(selection)

    def holds(self, selection: Selection) -> bool:
        return selection.item == "c" and max(selection.row, selection.column) < len(self.working.c)


@dataclass(frozen=True)
class _Roofed(_Gemm):
    peak: float  # FLOP/s
    bandwidth: float  # bytes a second

    def roofline(self, points: list[Series]) -> Chart:
        x = np.array([0.1, self.peak / self.bandwidth, 4000])
        roof = series(
            f"roof: {self.bandwidth / 1e9:,.0f} GB/s, {self.peak / 1e9:,.0f} GFLOP/s",
            x,
            np.minimum(self.peak, x * self.bandwidth) / 1e9,
            "line",
            -1,
        )
        return Chart("FLOP per byte", "GFLOP/s", [*points, roof], log_x=True, log_y=True)

    def explain_product(self, title: str, product: Product, seconds: float | None = None) -> Explanation:
        (m, k, n), itemsize = product.shape, getattr(torch, self.settings.dtype).itemsize
        moved, times = product.count * itemsize * cells_of(m, k, n), rf"{product.count}\cdot " * (product.count > 1)
        steps = [
            step(
                "A multiplication and an addition for each term",
                rf"{times}2\cdot {m}\cdot {k}\cdot {n} = {number(product.flops / 1e9)}\text{{ GFLOP}}",
            ),
            step(
                "Each matrix is moved at least once",
                rf"{times}{itemsize}\,(mk + kn + mn) = {number(moved / 1e6)}\text{{ MB}}",
            ),
        ]
        if seconds:
            steps.append(
                step(
                    "Over the best time",
                    rf"{number(product.flops / 1e9)} / {number(seconds)} "
                    rf"= {number(product.flops / seconds / 1e9)}\text{{ GFLOP/s}}",
                )
            )
        else:
            limits = rf"\max({number(1e3 * product.flops / self.peak, 3)},\ "
            limits += rf"{number(1e3 * moved / self.bandwidth, 3)})\text{{ ms}}"
            steps.append(
                step("The longer of the arithmetic at this machine's peak and the moving at its bandwidth", limits)
            )
        return Explanation(title, steps)


@dataclass(frozen=True)
class Measured(_Roofed):
    timing: Timing
    sweep: Sweep | None

    topic = "measure"

    @property
    def caption(self) -> str:
        m, k, n = self.timing.shape
        return (
            f"({m:,} × {k:,})·({k:,} × {n:,}) · {flops_of(m, k, n) / 1e9:.3g} GFLOP "
            f"at {self.timing.gflops:,.1f} GFLOP/s"
        )

    def summary(self) -> dict[str, Any]:
        roof = {"peak_gflops": self.peak / 1e9, "bandwidth_gb": self.bandwidth / 1e9} if self.sweep else {}
        return {"gflops": self.timing.gflops, "gflop": flops_of(*self.timing.shape) / 1e9, **roof}

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {"seconds": np.array(self.timing.seconds)} | ({"sweep": self.sweep.table} if self.sweep else {})

    def checks(self, progress: Progress = silent) -> list[Check]:
        return [product_check(self.timing.shape, self.settings.dtype, self.place)]

    def figures(self, selection: Selection | None = None) -> Mapping[str, Figure]:
        if not (sweep := self.sweep):
            return dict.fromkeys(("sizes", "batches", "roofline"), "Set Sweep to yes to time other sizes.")

        def against_rows(named: dict[str, list[Timing]], title: str) -> Chart:
            lines = [
                series(name, [t.shape[0] for t in timings], [t.gflops for t in timings])
                for name, timings in named.items()
            ]
            return Chart(title, "GFLOP/s", lines, log_x=True, log_y=True)

        groups = {
            "square": sweep.sizes.get(f"{self.place.type} {self.settings.dtype}", []),
            "batched, float32": sweep.batches,
            "yours": [self.timing],
        }
        points = [
            series(name, [t.intensity for t in ts], [t.gflops for t in ts], "rings" if name == "yours" else "dots")
            for name, ts in groups.items()
        ]
        return {
            "sizes": against_rows(sweep.sizes, "side of the square matrices"),
            "batches": against_rows(
                {"one product": sweep.batches, "a loop of matrix-vector products": sweep.loops},
                "rows, times a 2,048² matrix",
            ),
            "roofline": self.roofline(points),
        }

    def explain(self, selection: Selection | None, step: int = 0) -> Explanation:
        return self.explain_product("Your product", Product("", 1, self.timing.shape), min(self.timing.seconds))

    def holds(self, selection: Selection) -> bool:
        return False


@dataclass(frozen=True)
class Counted(_Roofed):
    name: str
    products: list[Product]
    torch_flops: int

    topic = "model"

    @cached_property
    def seconds(self) -> list[float]:
        return [
            product.seconds(self.peak, self.bandwidth, getattr(torch, self.settings.dtype).itemsize)
            for product in self.products
        ]

    @property
    def flops(self) -> int:
        return sum(product.flops for product in self.products)

    @property
    def caption(self) -> str:
        return f"{self.name} · {self.flops / 1e9:,.1f} GFLOP in products · predicted {1e3 * sum(self.seconds):,.0f} ms"

    def summary(self) -> dict[str, Any]:
        products = [
            {
                "name": p.name,
                "count": p.count,
                **dict(zip("mkn", p.shape, strict=True)),
                "flops": p.flops,
                "seconds": seconds,
            }
            for p, seconds in zip(self.products, self.seconds, strict=True)
        ]
        return {
            "gflops": self.peak / 1e9,
            "flops": self.flops,
            "predicted_seconds": sum(self.seconds),
            "products": products,
        }

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {"seconds": np.array(self.seconds), "shapes": np.array([(p.count, *p.shape) for p in self.products])}

    def checks(self, progress: Progress = silent) -> list[Check]:
        error = abs(self.flops - self.torch_flops) / max(self.torch_flops, 1)
        return [Check("matches torch's count", "The sum of the list, against torch's FlopCounterMode.", error, 1e-9)]

    def figures(self, selection: Selection | None = None) -> Mapping[str, Figure]:
        pairs, itemsize = (
            list(zip(self.products, self.seconds, strict=True)),
            getattr(torch, self.settings.dtype).itemsize,
        )
        rows = [
            (p.name, p.count, "{} × {} × {}".format(*p.shape), p.flops / 1e9, 1e3 * seconds) for p, seconds in pairs
        ]
        x = [flops_of(*p.shape) / itemsize / cells_of(*p.shape) for p in self.products]
        chart = self.roofline([series("the products", x, [p.flops / seconds / 1e9 for p, seconds in pairs], "dots")])
        marker = (x[selection.row], float(chart.series[0].y[selection.row])) if selection else None
        return {
            "products": listing(
                ("where", "times", "m × k × n", "GFLOP", "ms"), rows, selection.row if selection else None
            ),
            "roofline": replace(chart, marker=marker),
        }

    def explain(self, selection: Selection | None, step: int = 0) -> Explanation:
        product = self.products[selection.row if selection else int(np.argmax(self.seconds))]
        return self.explain_product(product.name, product)

    def holds(self, selection: Selection) -> bool:
        return selection.item == "products" and selection.row < len(self.products)
