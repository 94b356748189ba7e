"""What `inspect` will cost: the costs of `benchmarks/flights.py` and `scale.py`, scaled by trials on this machine."""

import shutil
import time
import timeit
from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np
import psutil

from detection.inference import Detector
from detection.lines.centre_lines import cracks_in
from reconstruction.cameras.matching import match_descriptors
from reconstruction.depth.views import DEPTH_PIXELS
from schemas.checkup import Estimate, Finding
from schemas.photos import Photo, read_pixels
from twin_plugin.jobs.settings import torch_threads

TRIED_PHOTOS = 3
MATCHING_S = 0.042  # the trial, on the machine of the costs below
START_S, ALONE_S = 8.0, 0.3  # on one core however many there are: once, and for each photo
# Spread over the cores: for each photo, each megapixel that depth is measured on, and each of the whole photo.
SPREAD_S = np.array([0.45, 0.6, 0.04])
DISK_MB = np.array([1.0, 4.5, 0.4])  # likewise, at the most, which is while the surface is fused
LEAST_DISK_GB, LEAST_MEMORY_GB, WORKER_GB_A_MEGAPIXEL, MEMORY_GB_A_PHOTO = 0.02, 1.5, 0.02, 0.003


def slowness() -> float:
    descriptors = np.random.default_rng(0).integers(0, 100, (2, 4000, 128), np.uint8)
    return min(timeit.repeat(lambda: match_descriptors(*descriptors), number=1, repeat=5)) / MATCHING_S


def detecting_s(detector: Detector, photo: Photo) -> float:
    started_s, pixels = time.perf_counter(), read_pixels(photo.path)
    cracks_in(detector.evidence(pixels, cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)), detector.calibration)
    return time.perf_counter() - started_s


def estimate_for(photos: Sequence[Photo], workers: int) -> Estimate:
    megapixels = np.array([np.prod(photo.stored_size_px) for photo in photos]) / 1e6
    amounts = np.array([len(photos), np.minimum(megapixels, DEPTH_PIXELS / 1e6).sum(), megapixels.sum()])
    tried, detector = np.linspace(0, len(photos) - 1, TRIED_PHOTOS + 2).astype(int)[1:-1], Detector.open()
    with torch_threads(1):
        detecting_s(detector, photos[0])  # the first one compiles
        finding_s = sum(detecting_s(detector, photos[at]) for at in tried) * megapixels.sum() / megapixels[tried].sum()
    seconds = slowness() * (START_S + ALONE_S * len(photos) + SPREAD_S @ amounts / workers) + finding_s / workers
    memory_gb = LEAST_MEMORY_GB + WORKER_GB_A_MEGAPIXEL * workers * megapixels.max() + MEMORY_GB_A_PHOTO * len(photos)
    return Estimate(
        photos=len(photos),
        minutes=round(seconds / 60, 1),
        disk_gb=round(LEAST_DISK_GB + DISK_MB @ amounts / 1000, 3),
        memory_gb=round(memory_gb, 1),
    )


def size_words(size_gb: float) -> str:
    return f"{size_gb:.1f} GB" if size_gb >= 1 else f"{1000 * size_gb:.0f} MB"


def time_words(minutes: float) -> str:
    if minutes < 2:
        return f"{60 * minutes:.0f} seconds"
    return f"{minutes:.0f} minutes" if minutes < 120 else f"{minutes / 60:.1f} hours"


def cost_findings(estimate: Estimate, out: Path) -> Iterator[Finding]:
    yield Finding(topic="Time", words=f"about {time_words(estimate.minutes)} on this machine")
    free_gb = shutil.disk_usage(next(path for path in (out, *out.parents) if path.exists())).free / 1e9
    words = f"A first run needs about {size_words(estimate.disk_gb)} in {out}, and {size_words(free_gb)} are free."
    if free_gb < estimate.disk_gb:
        yield Finding(topic="Disk", words=f"{words} Make room, or choose another --out.", status="fault")
    else:
        yield Finding(topic="Disk", words=words)
    is_short = psutil.virtual_memory().available / 1e9 < estimate.memory_gb
    words = f"about {size_words(estimate.memory_gb)}" + ". That is more than is free: close other programs." * is_short
    yield Finding(topic="Memory", words=words, status="note" if is_short else "ok")
