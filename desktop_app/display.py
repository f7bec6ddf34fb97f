"""Starts Qt, or says what this machine lacks and how to get it."""

import atexit
import os
import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from PySide6.QtWidgets import QApplication

# scripts/setup installs the same list, and a test keeps the two alike.
DEBIAN_PACKAGES = (
    "libgl1 libegl1 libgl1-mesa-dri libglib2.0-0 libdbus-1-3 libfontconfig1 fonts-dejavu-core libxkbcommon-x11-0 "
    "libxcb-cursor0 libxcb-icccm4 libxcb-image0 libxcb-keysyms1 libxcb-randr0 libxcb-render-util0 libxcb-shape0 "
    "libxcb-xinerama0 libxcb-xkb1 fonts-noto-color-emoji fonts-wqy-microhei"
)
_INSTALL = f"On Debian or Ubuntu: sudo apt-get install {DEBIAN_PACKAGES}"
_HEADLESS = (
    "Without a screen, use --json, --arrays or --figure, or put `xvfb-run -a` (package xvfb) before the command."
)


class DisplayError(RuntimeError):
    """No window can open here. The message has the remedy."""


def application() -> "QApplication":
    """The running QApplication, or a new one, with working OpenGL."""
    if sys.platform == "win32":
        import torch  # noqa: F401  # its DLLs can fail to load after Qt's
    try:
        from PySide6.QtGui import QOpenGLContext
        from PySide6.QtWidgets import QApplication
    except ImportError as error:
        raise DisplayError(f"Qt cannot load: {error}.\n{_INSTALL}") from error

    running = QApplication.instance()
    app = running if isinstance(running, QApplication) else _start()
    context = QOpenGLContext()
    if not context.create() or context.format().majorVersion() < 2 or app.platformName() == "offscreen":
        raise DisplayError(
            f"OpenGL 2.1 is not available on Qt's {app.platformName()} platform. Install your graphics driver or "
            f"Mesa's software one, and unset QT_QPA_PLATFORM if it is set.\n{_INSTALL}"
        )
    return app


def probe() -> None:
    """For a process of its own: says what is wrong, if anything is."""
    try:
        application()
    except DisplayError as error:
        print(f"eigenscope: {error}", file=sys.stderr)


def provide_screen() -> None:
    """On a Linux machine with no display, start a private one that ends with this process."""
    if sys.platform != "linux" or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"):
        return
    import shutil
    import subprocess
    import tempfile

    if not shutil.which("Xvfb"):
        raise DisplayError(
            f"with no display, --figure needs Xvfb.\nOn Debian or Ubuntu: sudo apt-get install xvfb {DEBIAN_PACKAGES}"
        )
    # Its key keeps the machine's other users out. The record is of a cookie for any address and display.
    key = tempfile.NamedTemporaryFile(prefix="eigenscope-")  # noqa: SIM115
    key.write(b"\xff\xff\0\0\0\0\0\x12MIT-MAGIC-COOKIE-1\0\x10" + os.urandom(16))
    key.flush()
    command = [
        "Xvfb",
        "-displayfd",
        "1",
        "-auth",
        key.name,
        "-nolisten",
        "tcp",
        "-terminate",
        "2",
        "-screen",
        "0",
        "640x480x24",
    ]
    server = subprocess.Popen(
        command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    )
    atexit.register(key.close)
    assert server.stdout
    if not (number := server.stdout.readline().strip()):
        raise DisplayError(f"Xvfb did not start.\n{_INSTALL}")
    os.environ.update(DISPLAY=f":{number}", XAUTHORITY=key.name, QT_QPA_PLATFORM="xcb")


def _start() -> "QApplication":
    from PySide6.QtCore import Qt, QtMsgType, qInstallMessageHandler
    from PySide6.QtWidgets import QApplication

    if sys.platform == "linux":
        if os.environ.get("DISPLAY"):
            os.environ.setdefault("QT_QPA_PLATFORM", "xcb")  # on Wayland, Qt's EGL and vispy's GLX disagree
        elif not os.environ.get("WAYLAND_DISPLAY") and not os.environ.get("QT_QPA_PLATFORM"):
            raise DisplayError(f"there is no display: DISPLAY is not set.\n{_HEADLESS}")
    heard: list[str] = []

    def on_message(kind: QtMsgType, _: object, message: str) -> None:
        if kind != QtMsgType.QtFatalMsg:
            heard.append(message)
            return
        # Qt aborts the process when this returns, so nothing can be raised.
        is_unreachable = any("could not connect to display" in line for line in heard)
        cause = (
            f"display {os.environ.get('DISPLAY')} does not answer.\n{_HEADLESS}"
            if is_unreachable
            else f"Qt cannot start: {(heard or [message])[0]}\n{_INSTALL}"
        )
        print(f"eigenscope: {cause}", file=sys.stderr, flush=True)
        os._exit(1)

    QApplication.setAttribute(Qt.ApplicationAttribute.AA_ShareOpenGLContexts)  # or a floated canvas goes blank
    previous = qInstallMessageHandler(on_message)
    app = QApplication(["eigenscope"])
    qInstallMessageHandler(previous)
    app.setStyle("Fusion")
    return app
