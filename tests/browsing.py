"""Chromium, with no network but for this computer."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
FLAGS = ["--use-angle=swiftshader", "--enable-unsafe-swiftshader", "--disable-background-networking"]
LAPTOP = {"width": 1440, "height": 860}


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=FLAGS)


def at_rest(page):
    """The 3D view's box, once the camera has arrived."""
    return page.wait_for_selector("canvas[aria-busy=false]").bounding_box()


def middle_of(box, right=0, down=0):
    return box["x"] + box["width"] / 2 + right, box["y"] + box["height"] / 2 + down
