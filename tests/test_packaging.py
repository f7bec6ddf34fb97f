import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
FOLDERS = ("desktop_app", "engine", "widgets", "shaders", "resources")


def run(*command, **options):
    done = subprocess.run([*map(str, command)], capture_output=True, text=True, timeout=300, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_an_install_from_a_git_url_has_every_file_and_draws(tmp_path):
    """pip builds the wheel on the way, so this covers the wheel too."""
    clone, site = tmp_path / "clone", tmp_path / "site"
    listed = run("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=ROOT).splitlines()
    names = [name for name in listed if (ROOT / name).is_file()]
    for name in names:
        (clone / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, clone / name)
    run("git", "init", cwd=clone)
    run("git", "add", ".", cwd=clone)
    run(
        "git",
        "-c",
        "user.name=test",
        "-c",
        "user.email=test@example.org",
        "commit",
        "--no-gpg-sign",
        "-m",
        "All",
        cwd=clone,
    )
    pip = (sys.executable, "-m", "pip", "install", "--no-deps", "--no-build-isolation", "--no-compile", "--no-index")
    run(*pip, "--target", site, f"git+{clone.as_uri()}")

    package = site / "eigenscope"
    installed = {path.relative_to(package).as_posix() for path in package.rglob("*") if path.is_file()}
    assert installed == {name.removeprefix("desktop_app/") for name in names if name.startswith(FOLDERS)}
    assert {path.name.partition("-")[0] for path in site.iterdir()} == {"bin", "eigenscope"}
    elsewhere = {"cwd": tmp_path, "env": {**os.environ, "PYTHONPATH": str(site)}}
    assert run(sys.executable, "-c", "import eigenscope; print(eigenscope.__file__)", **elsewhere).startswith(str(site))
    run(site / "bin/eigenscope", "graph", "--figure", "out.png", **elsewhere)
    assert (tmp_path / "out.png").stat().st_size > 20_000
