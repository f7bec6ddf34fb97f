"""What it costs to watch a network train."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from eigenscope.engine.progress import silent
from eigenscope.engine.runs import finish

from .driving import longest_stall, open_in, opened_window, settle, wait_until
from .timing import Row, fastest
from .training import IMAGES


def run(device: str) -> Iterator[Row]:
    with opened_window(device, "network") as window:
        for name, location, settings in (
            ("MNIST", IMAGES, {"epochs": 60}),
            ("the spiral", None, {"dataset": "spiral", "epochs": 4000}),
        ):
            if location and not location.is_file():
                continue
            open_in(window, "network", location, **settings)
            settle(window)
            player = window.session.player
            player.play()
            stall = longest_stall(lambda player=player: wait_until(lambda: not player.is_playing))
            times = []
            for _ in range(2):  # without the stall's clock, which would take the interpreter from the training
                settle(window)
                start = time.perf_counter()
                player.play()
                wait_until(lambda player=player: not player.is_playing, 40)
                times.append(time.perf_counter() - start)
            settle(window)
            with ThreadPoolExecutor(1) as worker:  # on the GUI thread torch has one core
                unseen = worker.submit(fastest, partial(finish, player.run, silent), 2, device).result()
            note = f"longest stall {1000 * stall:.0f} ms"
            yield Row(f"Training on {name} in the window", min(times), "unwatched", unseen, 1 / 1.25, note)
