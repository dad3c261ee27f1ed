"""Times how long the server of `label` takes to start, and to give a frame at a random place.

python scripts/frame_delay.py FOVEATE VIDEO
"""

import json
import random
import subprocess
import sys
import tempfile
import time
import urllib.request
from statistics import median

JUMPS = 100
STEPS = 60


def main(foveate: str, video: str, folder: str) -> None:
    start = time.perf_counter()
    command = [foveate, "label", video, f"--prompts={folder}/prompts.csv", "--json", "--device=cpu"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        address = json.loads(server.stdout.readline() if server.stdout else b"")["address"]
        print(f"It starts in {time.perf_counter() - start:.1f} s.")
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        project = json.load(direct.open(f"{address}project"))

        def delay(frame: int) -> float:
            start = time.perf_counter()
            direct.open(f"{address}frame/{frame}/{project['size'][0]}").read()
            return 1e3 * (time.perf_counter() - start)

        frames = random.Random(0).choices(range(STEPS + 1, project["length"] - STEPS), k=JUMPS)
        for name, numbers in [
            ("A jump", frames),
            ("A step forwards", [frames[-1] + step for step in range(1, STEPS)]),
            ("A step back", [frames[-1] + STEPS - step for step in range(2, 2 * STEPS)]),
        ]:
            delays = [delay(number) for number in numbers]
            print(f"{name}: {median(delays):.0f} ms as a median, and at most {max(delays):.0f} ms.")
        server.terminate()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(sys.argv[1], sys.argv[2], name)
