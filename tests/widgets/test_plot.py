import numpy as np

from eigenscope.widgets import theme
from eigenscope.widgets.plot import Plot
from tests.gui import pixels


def test_ticks_keep_their_scale_when_the_theme_changes():
    plot = Plot("x", "y")
    plot.set_curve(np.arange(3), np.array([1e-3, 2e-3, 4e-3]))
    plot.show()
    before = pixels(plot)
    for choice in ("dark", "light"):
        theme.themes().choose(choice)
    assert (pixels(plot) == before).all()
    assert plot.chart.getAxis("left").autoSIPrefixScale == 1
    plot.close()
