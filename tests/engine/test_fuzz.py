import json
import os
import subprocess
import sys

import pytest

CASES = os.environ.get("EIGENSCOPE_FUZZ_CASES", "300")


@pytest.mark.skipif(sys.platform != "linux", reason="the memory cap needs Linux")
def test_damaged_input_gives_a_result_or_a_refusal(tmp_path, request):
    # Arrow's own allocator never gives back address space, so one case would eat into the next one's cap.
    settings = {"ARROW_DEFAULT_MEMORY_POOL": "system", "HF_HUB_OFFLINE": "1", "CUDA_VISIBLE_DEVICES": ""}
    settings |= dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
    done = subprocess.run(
        [sys.executable, "-m", "tests.engine.fuzzing", tmp_path, CASES],
        cwd=request.config.rootpath,
        env=os.environ | settings,
        capture_output=True,
        text=True,
        errors="replace",
        check=False,
    )
    reports = [json.loads(line) for line in done.stdout.splitlines() if line.startswith("{")]  # libraries print too
    assert not {report["case"]: report["fault"] for report in reports if report["fault"]}, done.stderr[-4000:]
    assert done.returncode == 0, done.stderr[-4000:]
    assert len(reports) > int(CASES)
