import os
import re
import subprocess
import sys
from pathlib import Path


def test_damaged_input_is_read_or_refused_within_bounds(tmp_path):
    # Bounds checks are fixed at compile time, so they need a process and a cache of their own.
    here = Path(__file__).parent
    paths = [str(here.parent), str(here.parents[1]), os.environ.get("PYTHONPATH", "")]
    run = subprocess.run(
        [sys.executable, "-W", "error::RuntimeWarning", here / "fuzz_decoders.py", "200", "0"],
        env=os.environ
        | {
            "NUMBA_BOUNDSCHECK": "1",
            "NUMBA_CACHE_DIR": str(tmp_path),
            "PYTHONPATH": os.pathsep.join(paths),
        },
        capture_output=True,
        text=True,
        errors="replace",
        timeout=300,
    )
    assert run.returncode == 0, run.stderr[-3000:]
    refused = [int(count) for count in re.findall(r"(\d+) refused", run.stdout)]
    assert len(refused) == 14
    assert min(refused) > 0
