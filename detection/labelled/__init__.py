"""Photos with crack labels: mask folders, COCO files and LabelMe files."""
