"""A panel as a picture: pixels at any scale, or SVG and PDF in which text and lines stay text and lines.

Panels paint themselves, so an export is never a second copy of one. What OpenGL draws goes in as a fine image.
"""

import html
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from typing import Any

from PySide6.QtCore import QBuffer, QMarginsF, QPoint, QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QFont, QFontInfo, QImage, QPageSize, QPaintDevice, QPainter, QPdfWriter, QRegion
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QAbstractButton, QAbstractSlider, QComboBox, QLineEdit, QWidget

from eigenscope.engine.errors import InputError

from . import theme
from .steps import Steps, until

LONGEST_SIDE = 16_384  # pixels
_VECTOR_SCALE = 4.0  # 384 dots to an inch
_BAND_PIXELS = 600_000
_DPI = 96
_CONTROLS = (QAbstractButton, QAbstractSlider, QComboBox, QLineEdit)
_IN_A_FIGURE = "in_a_figure"


def is_settled(root: QWidget) -> bool:
    """Whether every visible canvas in a widget has its final picture."""
    return all(getattr(widget, "is_settled", True) for widget in _in_view(root))


def is_for_a_figure(widget: QWidget) -> bool:
    """Hints have no place in one."""
    return bool(widget.property(_IN_A_FIGURE))


def subject_of(panel: QWidget) -> QWidget:
    """A panel's one drawing or table without the tools around it, or else the whole panel."""
    found = parts_with_numbers(panel)
    subject: QWidget = found[0] if len(found) == 1 and not getattr(panel, "is_one_figure", False) else panel
    return subject


def parts_with_numbers(panel: QWidget) -> list[Any]:
    return [widget for widget in _shown(panel) if hasattr(widget, "numbers")]


def image_of(widget: QWidget, scale: float, is_light: bool) -> Steps[QImage]:
    size = widget.size() * scale
    if not 1 <= min(size.width(), size.height()) <= max(size.width(), size.height()) <= LONGEST_SIDE:
        raise InputError(
            f"at {scale:g}× the picture is {size.width():,} × {size.height():,} pixels; the limit is {LONGEST_SIDE:,}"
        )
    image = QImage(size, QImage.Format.Format_RGB32)
    yield from _painted(widget, image, scale, scale, is_light)
    for set_density in (image.setDotsPerMeterX, image.setDotsPerMeterY):
        set_density(round(scale * _DPI / 0.0254))
    return image


def vector_of(widget: QWidget, suffix: str, title: str, is_light: bool) -> Steps[bytes]:
    buffer = QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    device: QSvgGenerator | QPdfWriter
    if suffix == ".svg":
        device = QSvgGenerator()  # it does not clip; asked for SVG 1.1 it does, in the wrong places
        device.setOutputDevice(buffer)
        device.setSize(widget.size())
        device.setViewBox(widget.rect())
        device.setDescription("")
    else:
        device = QPdfWriter(buffer)
        inches, exactly = QSizeF(widget.size()) / _DPI, QPageSize.SizeMatchPolicy.ExactMatch
        device.setPageSize(QPageSize(inches, QPageSize.Unit.Inch, "", exactly))
        device.setPageMargins(QMarginsF())
        device.setCreator("Eigenscope")
    device.setResolution(_DPI)
    device.setTitle(title)
    yield from _painted(widget, device, 1, min(_VECTOR_SCALE, 8192 / max(widget.width(), widget.height())), is_light)
    data = bytes(buffer.data().data())
    return _portable(data, widget.font()) if suffix == ".svg" else data


def _portable(svg: bytes, font: QFont) -> bytes:
    """Qt names a font that only it knows, and passes on control characters, which XML forbids."""
    named, actual = (html.escape(each.family()).encode() for each in (font, QFontInfo(font)))
    svg = svg.replace(b'font-family="%s"' % named, b'font-family="%s, sans-serif"' % actual)
    return re.sub(rb"[\0-\x08\x0b\x0c\x0e-\x1f]", "\ufffd".encode(), svg)


def png_of(image: QImage) -> bytes:
    """For a worker. Unlike Qt, Pillow lets other threads run meanwhile."""
    _pillowed(image).save(file := io.BytesIO(), "PNG", dpi=(round(image.dotsPerMeterX() * 0.0254),) * 2)
    return file.getvalue()


def gif_of(frames: Sequence[QImage], seconds: float) -> bytes:
    """For a worker. It loops, with a pause at its end."""
    first, *rest = map(_pillowed, frames)
    durations = [max(round(1000 * seconds), 20)] * len(rest) + [1500]
    first.save(file := io.BytesIO(), "GIF", save_all=True, append_images=rest, duration=durations, loop=0)
    return file.getvalue()


def _pillowed(image: QImage) -> Any:
    from PIL import Image

    return Image.frombytes("RGB", (image.width(), image.height()), bytes(image.constBits()), "raw", "BGRX")


def _painted(widget: QWidget, device: QPaintDevice, scale: float, sharpness: float, is_light: bool) -> Steps[None]:
    with ExitStack() as stack:
        for part in _shown(widget):
            if sharpened := getattr(part, "sharpened", None):
                stack.enter_context(sharpened(sharpness))
        yield from until(lambda: all(getattr(part, "is_ready_to_paint", True) for part in _shown(widget)))
        is_recoloured = is_light and theme.current() is not theme.named("light")
        stack.enter_context(_as_a_figure(widget, is_recoloured))
        steps = stack.enter_context(closing(_painting(widget, device, scale, sharpness)))
        while True:
            with _in_light_colours(is_recoloured):
                if next(steps, True):
                    return
            yield


def _painting(widget: QWidget, device: QPaintDevice, scale: float, sharpness: float) -> Steps[None]:
    images = []
    for canvas in [part for part in _shown(widget) if hasattr(part, "draw_whole")]:
        images.append(
            (QRectF(canvas.rect().translated(canvas.mapTo(widget, QPoint()))), (yield from canvas.image(sharpness)))
        )
    with QPainter(device) as painter:
        hints = QPainter.RenderHint
        painter.setRenderHints(hints.Antialiasing | hints.LosslessImageRendering)
        painter.scale(scale, scale)
        painter.fillRect(QRectF(widget.rect()).adjusted(0, 0, 1, 1), QColor(theme.current().panel))
        painter.setRenderHint(hints.SmoothPixmapTransform)
        for box, image in images:
            # Qt packs an image with the interpreter held, so a PDF or SVG gets bands. They overlap, or seams show.
            band = image.height() if isinstance(device, QImage) else max(_BAND_PIXELS // image.width(), 64)
            for top in range(0, image.height(), band):
                part, unit = (
                    image.copy(0, top, image.width(), min(band + 16, image.height() - top)),
                    box.height() / image.height(),
                )
                painter.drawImage(QRectF(box.left(), box.top() + top * unit, box.width(), part.height() * unit), part)
                yield
        painter.setRenderHint(hints.SmoothPixmapTransform, False)
        _paint(widget, painter)


@contextmanager
def _in_light_colours(is_wanted: bool) -> Iterator[None]:
    """Without the signal, which would restyle every lab."""
    choice = theme.themes().choice
    theme.themes().choice = "light" if is_wanted else choice
    try:
        yield
    finally:
        theme.themes().choice = choice


@contextmanager
def _as_a_figure(widget: QWidget, is_recoloured: bool) -> Iterator[None]:
    parts = _shown(widget)

    def dress(is_on: bool) -> None:
        with _in_light_colours(is_on and is_recoloured):
            if is_recoloured:
                widget.setStyleSheet(theme.current().style_sheet() if is_on else "")
            for part in parts:
                part.setProperty(_IN_A_FIGURE, is_on)
                if is_recoloured and (follow := getattr(part, "follow_theme", None)):
                    follow()
                if not is_on:  # it may have been drawn on screen meanwhile
                    getattr(part, "redraw", part.update)() if is_recoloured else part.update()

    dress(True)
    try:
        yield
    finally:
        dress(False)


def _paint(widget: QWidget, painter: QPainter) -> None:
    painter.save()
    painter.setClipRect(widget.rect(), Qt.ClipOperation.IntersectClip)
    painter.setFont(widget.font())
    if own := getattr(widget, "paint_figure", None):
        painter.save()
        own(painter)
        painter.restore()
    else:
        widget.render(painter, QPoint(), QRegion(), QWidget.RenderFlag(0))
    for child in _children(widget):
        painter.translate(child.pos())
        _paint(child, painter)
        painter.translate(-child.pos())
    painter.restore()


def _children(widget: QWidget) -> list[QWidget]:
    covered = getattr(widget, "layers", ())
    return [
        child
        for child in widget.children()
        if isinstance(child, QWidget)
        and not (child.isHidden() or child.isWindow() or isinstance(child, _CONTROLS) or child in covered)
    ]


def _shown(widget: QWidget) -> list[Any]:
    return [widget, *(part for child in _children(widget) for part in _shown(child))]


def _in_view(root: QWidget) -> list[QWidget]:
    return [widget for widget in (root, *root.findChildren(QWidget)) if not widget.visibleRegion().isEmpty()]
