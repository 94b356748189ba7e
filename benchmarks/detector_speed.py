"""Time `cracktwin detect`, as a whole process, beside the published U-Net. Usage: detector_speed.py SHARED OUT [DEVICE]

The photos are 12-megapixel mosaics of test images, a tenth of them cracked.
"""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import cv2
import numpy as np

HEIGHT, WIDTH, TILE_PX = 3000, 4000, 224
PHOTOS, CRACKED_SHARE = 20, 0.1
CRACKED = ("crack-patches/metu/test/cracked", "cracks/sdnet-walls/test/images", "cracks/masonry/test/images")
SOUND = "crack-patches/metu/test/sound"


def write_mosaics(data: Path, folder: Path, count: int) -> None:
    sound, *cracked = (
        [cv2.imread(str(path))[:TILE_PX, :TILE_PX] for path in sorted((data / name).iterdir())]
        for name in (SOUND, *CRACKED)
    )
    rng, rows, columns = np.random.default_rng(0), HEIGHT // TILE_PX + 1, WIDTH // TILE_PX + 1
    folder.mkdir(parents=True, exist_ok=True)
    for number in range(count):
        sets = [cracked[rng.integers(3)] if rng.random() < CRACKED_SHARE else sound for _ in range(rows * columns)]
        tiles = [images[rng.integers(len(images))] for images in sets]
        mosaic = cv2.vconcat([cv2.hconcat(tiles[row * columns : (row + 1) * columns]) for row in range(rows)])
        cv2.imwrite(str(folder / f"{number:03}.jpg"), mosaic[:HEIGHT, :WIDTH], [cv2.IMWRITE_JPEG_QUALITY, 92])


def timed(photos: Path, out: Path, device: str) -> dict[str, float]:
    shutil.rmtree(out, ignore_errors=True)
    started = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, "-m", "twin_plugin", "detect", photos, "--out", out, "--device", device], stdout=sys.stderr
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"cracktwin detect failed on {photos}")
    return {"seconds": round(time.perf_counter() - started, 2), "gigabytes": round(usage.ru_maxrss / 1e6, 2)}


def main(shared: Path, out: Path, device: str = "cpu") -> None:
    results, small = {}, min((shared / "data" / CRACKED[1]).iterdir())
    timed(small, out / "found", device)  # the first run after installing compiles
    results["small photo"] = timed(small, out / "found", device)
    for count in (PHOTOS, 10 * PHOTOS):
        if not (out / str(count)).exists():
            write_mosaics(shared / "data", out / str(count), count)
        results[f"{count} photos"] = timed(out / str(count), out / "found", device)
    command = [sys.executable, shared / "baselines/plain_unet.py", "12" if device == "cpu" else "240", device]
    baseline = json.loads(subprocess.check_output(command))["seconds_per_megapixel"]
    for count in (PHOTOS, 10 * PHOTOS):
        result = results[f"{count} photos"]
        result["photos_a_second"] = round(count / result["seconds"], 1)
        result["times_the_baseline"] = round(baseline * count * HEIGHT * WIDTH / 1e6 / result["seconds"], 1)
    print(json.dumps(results | {"baseline_seconds_per_megapixel": baseline}, indent=1))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), *sys.argv[3:])
