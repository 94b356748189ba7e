"""Each takes (n, 3, h, w) uint8 RGB. A segmenter gives (n, 1, h, w) logits, and a classifier (n, classes)."""
