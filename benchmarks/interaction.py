"""How long the window takes to answer, at 1366×768."""

from collections.abc import Iterator

from .driving import frame_time, open_in, opened_window, settle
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
        yield Row("Window: open wiki-Vote", open_in(window, "graph", DATA / "graphs/snap/wiki-Vote.txt"))
        yield Row("Window: slide damping", slide("damping", lambda step: 0.5 + step % 40 / 100, window.page.main_panel))
        open_in(window, "rope")
        yield Row("Window: change the RoPE base", slide("base", lambda step: 100 + 50 * step, window.page.main_panel))
