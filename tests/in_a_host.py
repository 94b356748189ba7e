# A host's script with no main guard. It ends in an error if CrackTwin has left anything of the process changed.
import gc
import logging
import os
import random
import signal
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import cv2
import matplotlib
import numpy as np
import pycolmap
import torch
import torch._dynamo
from PIL import Image
from reportlab import rl_config
from threadpoolctl import threadpool_info

import twin_plugin
import twin_plugin.exporters.own  # what the libraries set when they are loaded is their own doing
import twin_plugin.jobs.inspecting


def state():
    return {
        "environment": dict(os.environ),
        "folder": os.getcwd(),
        "generators": (random.getstate(), np.random.get_state()[1].tolist(), torch.get_rng_state().tolist()),  # noqa: NPY002
        "threads": (torch.get_num_threads(), cv2.getNumThreads(), threading.active_count()),
        "pools": {pool["filepath"]: pool["num_threads"] for pool in threadpool_info()},
        "logs": (logging.root.level, logging.root.handlers[:], cv2.utils.logging.getLogLevel()),
        "colmap": pycolmap.logging.minloglevel,
        "warnings": warnings.filters[:],
        "signals": [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)],
        "collector": gc.get_threshold(),
        "pictures": (Image.MAX_IMAGE_PIXELS, "HEIF" in Image.OPEN, rl_config.useA85, matplotlib.rcParams.copy()),
        "gradients": (torch.is_grad_enabled(), torch.get_default_dtype(), np.geterr()),
    }


photos, video, labelled, out = sys.argv[1:]
before = state()
with ThreadPoolExecutor(1) as host:  # the host's own call begins first, and ends first
    later = []

    def start_the_other(step, done, total):
        if step == "Finding cracks" and not later:
            later.append(host.submit(twin_plugin.inspect, photos, out=f"{out}/photos", progress=note))
            assert is_detecting.wait(60)

    def note(step, done, total):
        if step == "Finding cracks":
            is_detecting.set()

    is_detecting = threading.Event()
    twin_plugin.detect(video, out=f"{out}/video", progress=start_the_other)
assert later[0].result().cracks
twin_plugin.train(labelled, out=f"{out}/trained", steps=1)
after = state()
after["pools"] = {path: after["pools"][path] for path in before["pools"]}
changed = [name for name in before if before[name] != after[name]]
assert not changed, changed
