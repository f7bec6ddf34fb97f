from eigenscope.engine.figures import Chart, series
from eigenscope.widgets import theme
from eigenscope.widgets.plot import Plot
from tests.gui import pixels, wait_until


def test_ticks_keep_their_scale_when_the_theme_changes():
    plot = Plot()
    plot.set_chart(Chart("x", "y", [series("", None, [1e-3, 2e-3, 4e-3])]))
    plot.show()
    wait_until(lambda: plot.is_settled)
    before = pixels(plot)
    for choice in ("dark", "light"):
        theme.themes().choose(choice)
    assert (pixels(plot) == before).all()
    assert plot.area.getAxis("left").autoSIPrefixScale == 1
    plot.close()
