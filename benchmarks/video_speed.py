"""Time `cracktwin detect` on 1080p video, as a whole process. Usage: video_speed.py SHARED OUT

The camera shakes as it pans to and fro over a mosaic of test images, a tenth of them cracked. ffmpeg encodes the clips
as a drone does, in H.264.
"""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
from detector_speed import write_mosaics
from flights import CRACKTWIN, timed

from detection.drawing import smooth_noise

WIDTH, HEIGHT, RATE, SECONDS = 1920, 1080, 24, 30
SECONDS_A_WIDTH = {"slow": 12, "brisk": 4, "fast": 2}
SHAKE_PX, MARGIN_PX = 3, 30


def write_clip(wall: np.ndarray, path: Path, seconds_a_width: float) -> None:
    raw = f"-f rawvideo -pix_fmt bgr24 -s {WIDTH}x{HEIGHT} -r {RATE} -i -"
    command = f"ffmpeg -v error {raw} -c:v libx264 -preset superfast -b:v 35M -pix_fmt yuv420p".split()
    rng, frames = np.random.default_rng(0), RATE * SECONDS
    room_px = np.array(wall.shape[1::-1]) - (WIDTH, HEIGHT) - 2 * MARGIN_PX
    travelled_px = np.outer(np.arange(frames) * WIDTH / (RATE * seconds_a_width), (1, 0.13))
    shake_px = SHAKE_PX * np.column_stack([smooth_noise(rng, frames, 2) for _ in range(2)])
    corners_px = MARGIN_PX + room_px - abs(travelled_px % (2 * room_px) - room_px) + shake_px
    with subprocess.Popen([*command, path], stdin=subprocess.PIPE) as encoder:
        for corner_px in corners_px:
            encoder.stdin.write(cv2.warpAffine(wall, np.column_stack([np.eye(2), -corner_px]), (WIDTH, HEIGHT)))


def main(shared: Path, out: Path) -> None:
    write_mosaics(shared / "data", out, 1)
    for name, seconds_a_width in SECONDS_A_WIDTH.items():
        if not (clip := out / f"{name}.mp4").exists():
            write_clip(cv2.imread(str(out / "000.jpg")), clip, seconds_a_width)
        shutil.rmtree(out / name, ignore_errors=True)
        seconds = timed(name, *CRACKTWIN, "detect", clip, "--out", out / name)
        read = len(json.loads((out / name / "detections.json").read_bytes())["photos"])
        print(json.dumps({"frames_a_second": round(RATE * SECONDS / seconds, 1), "frames_detected": read}))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
