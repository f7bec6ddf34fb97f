from eigenscope.widgets.detail import Detail


def test_a_fast_machine_draws_everything_and_a_slow_one_less():
    fast, slow = Detail([1600, 400, 100]), Detail([1600, 400, 100])
    assert fast.finest_within(0.02) == 2  # nothing is known yet
    fast.record(2, 0.001)
    slow.record(2, 0.004)
    assert (fast.finest_within(0.02), slow.finest_within(0.02)) == (0, 1)
    assert slow.finest_within(float("inf")) == 0
