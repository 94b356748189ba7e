"""Time `cracktwin detect`, as a whole process, beside the published U-Net. Usage: detector_speed.py SHARED OUT [DEVICE]

The photos are 12-megapixel mosaics of test images, a tenth of them cracked.
"""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
from flights import CRACKTWIN, timed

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


def main(shared: Path, out: Path, device: str = "cpu") -> None:
    def detect(label: str, photos: Path) -> float:
        shutil.rmtree(out / "found", ignore_errors=True)
        return timed(label, *CRACKTWIN, "detect", photos, "--out", out / "found", "--device", device)

    small, seconds = min((shared / "data" / CRACKED[1]).iterdir()), {}
    detect("a first run, which may compile", small)
    detect("small photo", small)
    for count in (PHOTOS, 10 * PHOTOS):
        if not (out / str(count)).exists():
            write_mosaics(shared / "data", out / str(count), count)
        seconds[count] = detect(f"{count} photos", out / str(count))
    command = [sys.executable, shared / "baselines/plain_unet.py", "12" if device == "cpu" else "240", device]
    baseline = json.loads(subprocess.check_output(command))["seconds_per_megapixel"]
    print(json.dumps({"baseline_seconds_per_megapixel": baseline}))
    for count, taken in seconds.items():
        times = round(baseline * count * HEIGHT * WIDTH / 1e6 / taken, 1)
        print(json.dumps({"photos": count, "photos_a_second": round(count / taken, 1), "times_the_baseline": times}))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), *sys.argv[3:])
