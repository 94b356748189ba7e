"""The installation and the machine."""

import platform
from collections.abc import Iterator
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

import numpy as np
import psutil

from schemas.checkup import Finding
from schemas.errors import InputError
from schemas.layout import Layout
from schemas.plugins import DETECTORS, EXPORTERS, blamed, offered, package_of
from twin_plugin.installation import EXTRAS, missing_from, system_libraries
from twin_plugin.jobs.running import core_count

REINSTALL = "Install CrackTwin again, in a new virtual environment."


def libraries() -> Iterator[Finding]:
    """Loading the main job and every exporter loads all that they need."""
    with system_libraries():
        import_module("twin_plugin.jobs.inspecting")
        for path in Layout(Path()).deliverables:
            with blamed(entry := offered(EXPORTERS)[path.name]):
                entry.load()
    if not (Path(__file__).parents[1] / "viewer/bundle/main.js").is_file():
        raise InputError(f"The viewer's script is missing. {REINSTALL}")
    yield Finding(topic="Installed", words=f"cracktwin {version('cracktwin')} on Python {platform.python_version()}")
    for entry in (entry for group in (EXPORTERS, DETECTORS) for entry in offered(group).values()):
        if package_of(entry) != "cracktwin":
            yield Finding(topic="Plugin", words=f"{entry.name}, from {package_of(entry)}")


def extras() -> Iterator[Finding]:
    for name, (use, _) in EXTRAS.items():
        if missing_from(name):
            yield Finding(topic="Optional", words=f"{use} would need: pip install '.[{name}]'", status="note")


def processor() -> Iterator[Finding]:
    memory = psutil.virtual_memory()
    words = f"{core_count()} cores, {memory.available / 1e9:.1f} of {memory.total / 1e9:.1f} GB of memory free"
    yield Finding(topic="Machine", words=words)


def network() -> Iterator[Finding]:
    """It is run once, where `inspect` would run it."""
    import torch

    from detection.inference import Detector
    from detection.segmentation.devices import inference_format, lack_of_cuda

    detector, photo = Detector.open(), np.zeros((256, 256, 3), np.uint8)
    detector.evidence(photo, photo[..., 0])
    numbers = str(inference_format(torch.device(detector.device))).removeprefix("torch.")
    if detector.device == "cuda":
        free_gb = torch.cuda.mem_get_info()[0] / 1e9
        yield Finding(topic="GPU", words=f"{torch.cuda.get_device_name()}, {free_gb:.1f} GB free, in {numbers}")
    else:
        yield Finding(topic="GPU", words=f"{lack_of_cuda()}: cracks are found on the processor, in {numbers}")
