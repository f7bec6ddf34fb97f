"""Feeds damaged input to the labs under a memory cap, and prints a line of JSON for each case.

`python -m tests.engine.fuzzing FOLDER CASES [ONLY]` runs CASES random cases after the fixed ones. ONLY is a pattern
for the names of the cases to run. Each case is seeded by its name, so one can be run again alone.
"""

import faulthandler
import json
import mmap
import os
import re
import resource
import shutil
import sys
import time
import traceback
import warnings
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path
from random import Random

import torch

import eigenscope
from eigenscope.engine.devices import CPU, free_bytes
from eigenscope.engine.errors import blaming
from eigenscope.engine.gemm.counting import products_of
from eigenscope.engine.progress import silent
from eigenscope.engine.readers.model import read_config
from eigenscope.engine.sources import Source
from eigenscope.labs import LABS

from . import fuzz_damage, fuzz_seeds

CAP = 4 << 30  # bytes of data, of which the libraries take about a third
SECONDS = 5  # of processor time for a case
HANG = 30  # seconds on the clock
LONG_RUN = 5000  # random cases, from which on the fixed ones are run in full
_QUICK = {"network": {"epochs": 0}, "ratings": {"sweeps": 1}}


def cases(folder, count):
    """Names, each with a lab and a function that makes its input."""
    seeds = fuzz_seeds.files(folder)
    typed = list(fuzz_seeds.typed(seeds))

    def each(kind, inputs, every=1):
        pairs = [(lab, given) for given in inputs for lab in given.labs]
        for number, (lab, given) in list(enumerate(pairs))[:: 1 if count >= LONG_RUN else every]:
            yield f"{kind} {number} {lab} {given.name}", lab, partial(replace, given)

    def with_content(seed, content):
        return replace(seed, files=seed.files | {seed.name: content})

    def at_random(seed, name):
        random = Random(name)
        if not name.startswith("typed"):
            return with_content(seed, fuzz_damage.damaged(seed.files[seed.name], random))
        key, text = next(iter(seed.settings.items()))
        # As Python decodes a command line.
        text = fuzz_damage.scrambled(text.encode(), random).decode(errors="surrogateescape")
        return replace(seed, settings=seed.settings | {key: text})

    yield from each("valid", [*seeds, *typed])
    yield from each("empty", [with_content(seed, b"") for seed in seeds])
    yield from each("cut", [with_content(seed, (data := seed.files[seed.name])[: len(data) // 2]) for seed in seeds])
    yield from each("bomb", fuzz_damage.bombs(seeds))
    yield from each("enormous", [large for seed in seeds for large in fuzz_damage.enormous(seed)])
    endings = {(lab, seed.name.partition(".")[2]): seed for seed in seeds if seed.source == "" for lab in seed.labs}
    contents = {seed.name: seed.files[seed.name] for seed in seeds}.values()
    mislabelled = (
        replace(with_content(seed, content), labs=(lab,))
        for ((lab, _), seed), content in product(endings.items(), contents)
    )
    yield from each("mislabelled", mislabelled, 23)
    pool = [
        (kind, lab, seed) for kind, some in (("random", seeds), ("typed", typed)) for seed in some for lab in seed.labs
    ]
    for number in range(count):
        kind, lab, seed = pool[number % len(pool)]
        name = f"{kind} {number} {lab} {seed.name}"
        yield name, lab, partial(at_random, seed, name)


def write(folder, given):
    shutil.rmtree(folder, ignore_errors=True)
    for name, content in given.files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        is_sparse = isinstance(content, fuzz_damage.Sparse)
        (folder / name).write_bytes(content.opening if is_sparse else content)
        if is_sparse:
            os.truncate(folder / name, content.size)


def attempt(folder, lab, given):
    def placed(value):
        return str(folder / value[1:]) if isinstance(value, str) and value.startswith("@") else value

    source = placed(f"@{given.name}" if given.source == "" else given.source)
    if lab == "gemm":  # the lab itself would go on to time this machine
        config = read_config(Source.at(source), silent)
        with blaming(source):
            products_of(config, 1, 8)
        return
    settings = _QUICK.get(lab, {}) | {key: placed(value) for key, value in given.settings.items()}
    result = eigenscope.compute(lab, source, device="cpu", **settings)
    json.dumps(result.summary(), allow_nan=False), result.checks(), result.arrays()  # as a headless run does


def outcome(name, folder, lab, given):
    try:
        attempt(folder, lab, given)
    except eigenscope.InputError as error:
        is_named = name.startswith("typed") or str(folder) in str(error)
        fault = "refused" if name.startswith("valid") else "" if is_named else "names no file"
        return {"refused": True, "fault": fault and f"{fault}: {error!s:.300}"}
    except BaseException as error:  # a panic in a Rust library is no Exception
        frames = traceback.extract_tb(error.__traceback__)
        own = [frame for frame in frames if "engine" in frame.filename][-1]
        return {"fault": f"{type(error).__name__} at {Path(own.filename).name}:{own.lineno}: {error!s:.200}"}
    return {"fault": ""}


def processor_time():
    """With that of the process that reads a workbook."""
    return time.process_time() + sum(os.times()[2:4])


def work(folder, count, only, start, current):
    for number, (name, lab, make) in enumerate(cases(folder, count)):
        if number >= start and re.search(only, name):
            write(folder / "case", given := make())
            current[:] = json.dumps([number, name]).encode().ljust(len(current))
            faulthandler.dump_traceback_later(HANG, exit=True)
            began = processor_time()
            report = outcome(name, folder / "case", lab, given)
            seconds = processor_time() - began
            faulthandler.cancel_dump_traceback_later()
            current[:] = b" " * len(current)
            report["fault"] = report["fault"] or f"took {seconds:.0f} s" * (seconds > SECONDS)
            print(json.dumps({"case": name, "seconds": round(seconds, 3), **report}), flush=True)
            assert free_bytes(CPU) > CAP // 4, f"memory has leaked by {name}, so later cases would be refused unread"


def main(folder, count, only=""):
    """The cases run in a fork, so that after a crash or a hang the next fork goes on without importing again."""
    warnings.simplefilter("ignore")
    faulthandler.enable()
    torch.set_num_threads(1)
    for lab in LABS.values():
        lab.engine()
    resource.setrlimit(resource.RLIMIT_DATA, (CAP, CAP))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    start, current = 0, mmap.mmap(-1, 256)
    while worker := os.fork():
        if not (status := os.waitstatus_to_exitcode(os.waitpid(worker, 0)[1])):
            os._exit(0)
        number, name = json.loads(current[:])
        print(json.dumps({"case": name, "seconds": 0, "fault": f"crashed or hung ({status})"}), flush=True)
        start, current[:] = number + 1, b" " * len(current)
    work(Path(folder), int(count), only, start, current)
    os._exit(0)


if __name__ == "__main__":
    main(*sys.argv[1:])
