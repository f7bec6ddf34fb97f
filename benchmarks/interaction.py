"""How long the window takes to answer, at 1366×768."""

from collections.abc import Iterator

from .driving import Painted, frame_time, open_in, opened_window, settle
from .timing import DATA, Row


def run(device: str) -> Iterator[Row | str]:
    if not DATA.is_dir():
        yield f"Interaction skipped: the public files are not in {DATA}"
        return
    with opened_window(device) as window:

        def slide(name: str, value, canvas) -> float:
            settle(window)
            return frame_time(lambda step: window.session.edit({name: value(step)}, window), canvas)

        yield Row("Window: open the Stanford bunny", open_in(window, "mvp", DATA / "meshes/obj/stanford-bunny.obj"))
        yield Row("Window: turn it", slide("rotate", lambda step: (0, 1 + step, 0), window.page.main_panel))
        yield Row("Window: open the AT&T faces", open_in(window, "faces", DATA / "faces/att_faces"))
        yield Row("Window: slide k", slide("components", lambda step: 1 + step % 399, window.page.main_panel))
        for title, location in (("a picture", None), ("GPT-2's 768 × 2304", "openai-community/gpt2")):
            open_in(window, "matrix", location)
            yield Row(
                f"Window: matrix, {title}, slide k", slide("rank", lambda step: 1 + step % 200, window.page.main_panel)
            )
        yield Row("Window: open wiki-Vote", open_in(window, "graph", DATA / "graphs/snap/wiki-Vote.txt"))
        yield Row("Window: slide damping", slide("damping", lambda step: 0.5 + step % 40 / 100, window.page.main_panel))
        for title, location in (("sample", None), ("Llama 3.1", DATA / "rope/llama-3.1-8b")):
            open_in(window, "rope", location)
            dials = Painted(window.page.view.dials)
            yield Row(f"Window: RoPE, {title}, slide m", slide("query_position", lambda step: step % 128, dials))
        open_in(window, "rope", length=1 << 20)
        yield Row("Window: RoPE, slide m over 1,048,576", slide("query_position", lambda step: step * 997, dials))
        for topic in ("rotation", "sinusoidal"):
            open_in(window, "rope", view=topic)
            yield Row(
                f"Window: RoPE, {topic}, slide the base",
                slide("base", lambda step: 100 + 50 * step, window.page.main_panel),
            )
