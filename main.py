"""Starts Eigenscope from a checkout, without installing it."""

import importlib.util
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent


def mount_checkout() -> None:
    """Make the top-level folders importable as `eigenscope`, as the wheel lays them out."""
    shell = ROOT / "desktop_app"
    spec = importlib.util.spec_from_file_location(
        "eigenscope", shell / "__init__.py", submodule_search_locations=[str(shell), str(ROOT)]
    )
    assert spec
    assert spec.loader
    sys.modules["eigenscope"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["eigenscope"])


def main() -> int:
    if missing := [name for name in ("pydantic", "torch", "pyarrow") if not importlib.util.find_spec(name)]:
        environment = ROOT / ".venv"
        python = environment / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
        if python.exists() and Path(sys.prefix) != environment:
            return subprocess.call([python, __file__, *sys.argv[1:]])
        print(
            f"eigenscope: {', '.join(missing)} not installed. Run scripts/start, or `pip install .` here.",
            file=sys.stderr,
        )
        return 1
    mount_checkout()
    from eigenscope import cli

    return cli.main()


if __name__ == "__main__":
    sys.exit(main())
