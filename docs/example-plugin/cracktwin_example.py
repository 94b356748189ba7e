"""An exporter and a detector for CrackTwin."""

import cv2
import numpy as np

from twin_plugin.delivery import Delivery


def widths(delivery: Delivery) -> bytes:
    return "".join(f"{crack.id} {crack.max_width_mm}\n" for crack in delivery.record.cracks).encode()


def dark_lines(photo: np.ndarray, device: str) -> np.ndarray:
    """What is thin and much darker than its surroundings."""
    grey = cv2.GaussianBlur(cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY), (0, 0), 1)
    darkness = cv2.morphologyEx(grey, cv2.MORPH_BLACKHAT, np.ones((15, 15), np.uint8))
    return 1 / (1 + np.exp((30 - darkness.astype(np.float32)) / 4))
