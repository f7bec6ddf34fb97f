from tests.gui import jobs, new_window, no_leaks, qapp, window  # noqa: F401
