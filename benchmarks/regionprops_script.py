"""What one would write without this project: python regionprops_script.py FOLDER OUT.csv"""

import csv
import sys
from pathlib import Path

import numpy as np
from PIL import Image
from scipy.ndimage import binary_erosion
from skimage.measure import label, regionprops

with open(sys.argv[2], "w", newline="") as handle:
    writer = csv.writer(handle)
    for path in sorted(Path(sys.argv[1]).glob("*.gif")):
        for region in regionprops(label(np.asarray(Image.open(path).convert("L")) > 127)):
            border = np.argwhere(region.image & ~binary_erosion(region.image))
            distances = np.linalg.norm(border - region.centroid_local, axis=1)
            counts, _ = np.histogram(distances, 18, (0, distances.max() or 1))
            writer.writerow([path, region.label, *region.centroid, *counts / counts.sum()])
