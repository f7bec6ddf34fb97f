"""Attention in the window: against BertViz, and at long contexts."""

import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from PySide6.QtCore import QCoreApplication, QPointF, QRectF

from eigenscope.window import Window

from .driving import frame_time, open_in, opened_window, settle, wait_until
from .timing import Row, fastest, measured

GPT2, SMOLLM = "openai-community/gpt2", "HuggingFaceTB/SmolLM2-135M"


def to_picture(window: Window, **changes: object) -> float:
    """Seconds from an edit to the frame that shows its finished map."""
    session, heatmap, start = window.session, window.page.main_panel, time.perf_counter()
    session.edit(changes)
    wait_until(lambda: session.shown.document == session.document and heatmap.is_settled)
    QCoreApplication.processEvents()  # the frame that the last tile asked for
    return time.perf_counter() - start


def browse(window: Window) -> tuple[float, float]:
    """Seconds a frame while zooming, and while panning at 500 tokens across."""
    heatmap = window.page.main_panel
    centre, size = QPointF(heatmap.rect().center()), heatmap.matrix.shape[0]
    zooming = frame_time(lambda step: heatmap.zoom(1.04 if step % 240 < 120 else 1 / 1.04, centre), heatmap, 4)
    return zooming, frame_time(
        lambda step: heatmap.look_at(QRectF(size / 2 + 5 * step, size / 2 + 5 * step, 500, 500)), heatmap
    )


def long_session(location: str, text: str) -> None:
    """For a process whose memory is then measured. Waits for the whole pass, and the first thumbnails."""
    with opened_window("cpu") as window:
        start = time.perf_counter()
        open_in(window, "attention", location, **({"text": text} if text else {"causal": True}))
        wait_until(lambda: window.page.main_panel.is_settled)
        first = time.perf_counter() - start
        wait_until(lambda: window.page.view.heads.sheet.profiles)
        print("TIMES", first, *browse(window))


def _bertviz_seconds(text: str) -> float:
    from bertviz import head_view
    from transformers import AutoModel, AutoTokenizer

    tokenizer, model = AutoTokenizer.from_pretrained(GPT2), AutoModel.from_pretrained(GPT2, attn_implementation="eager")

    def page() -> None:
        ids = tokenizer(text, return_tensors="pt")["input_ids"]
        with torch.inference_mode():
            head_view(
                model(ids, output_attentions=True).attentions,
                tokenizer.convert_ids_to_tokens(ids[0]),
                html_action="return",
            )

    return fastest(page, 1)


def run(device: str) -> Iterator[Row]:
    from .attention import text_of

    text = text_of(GPT2, 512)
    theirs = _bertviz_seconds(text)
    with opened_window(device) as window:
        for layer in (0, 11):
            open_in(window, "attention", GPT2)
            settle(window)
            yield Row(
                f"GPT-2, 512 tokens, text to a picture of layer {layer}",
                to_picture(window, text=text, layer=layer),
                "BertViz's page",
                theirs,
                20,
            )
        open_in(window, "attention", SMOLLM)
        settle(window)
        yield Row(
            "SmolLM2-135M, 2,048 tokens, text to a picture in the window",
            to_picture(window, text=text_of(SMOLLM, 2048)),
        )
        start = time.perf_counter()
        wait_until(lambda: window.page.view.heads.sheet.profiles)
        busy = statistics.median(to_picture(window, layer=3 * head, head=head) for head in range(1, 9))
        settle(window)
        yield Row("The same: all 270 thumbnails, scores and losses", time.perf_counter() - start)
        idle = statistics.median(to_picture(window, layer=3 * head, head=head) for head in range(1, 9))
        yield Row("The same: another head", idle, "the goal", 0.1, 1, f"{1000 * busy:.0f} ms while thumbnails fill in")
    if sys.platform != "linux":
        return
    with tempfile.TemporaryDirectory() as folder:
        q, k = np.random.default_rng(0).normal(size=(2, 32_768, 64)).astype(np.float32)
        np.savez(Path(folder, "qk.npz"), q=q, k=k)
        cases = (
            ("SmolLM2-135M, 8,192 tokens", SMOLLM, text_of(SMOLLM, 8192), 3.5e9),
            ("Q and K of 32,768 tokens", f"{folder}/qk.npz", "", 1.5e9),
        )
        for name, location, words, limit in cases:
            peak, printed = measured(
                f"from benchmarks.browsing import long_session\nlong_session({location!r}, text)", words
            )
            first, zooming, panning = map(float, printed.partition("TIMES")[2].split()[:3])
            yield Row(f"{name}: open to the whole map", first)
            yield Row(f"{name}: peak memory, window included", peak, "the goal", limit, 1, unit="MB")
            yield Row(
                f"{name}: a frame while zooming", zooming, "the goal", 1 / 30, 1, f"panning {1000 * panning:.0f} ms"
            )
