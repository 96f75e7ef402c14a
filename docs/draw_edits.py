"""Draws edits.jpg from one of OMI's synthetic faces: python docs/draw_edits.py $SOCIALCORE_DATA"""

import sys
import tempfile
from pathlib import Path

import matplotlib.pyplot as plt
from PIL import Image

from socialcore import edit_photos

figure, axes = plt.subplots(1, 5, figsize=(9, 2.25), layout="constrained")
with tempfile.TemporaryDirectory() as folder:
    face, traits = Path(sys.argv[1], "omi/images/19.jpg"), ["trustworthy", "dominant"]
    grid = edit_photos(face, traits, folder, strength=[-1.5, 1.5])
    levels = grid[[f"strength_{trait}" for trait in traits]].to_numpy()
    titles = [f"trustworthy {t:+g}\ndominant {d:+g}" for t, d in levels]
    for axis, file, title in zip(axes, [face, *grid["file"]], ["original", *titles], strict=True):
        axis.imshow(Image.open(file))
        axis.set_title(title, fontsize=10)
        axis.set_axis_off()
figure.savefig(Path(__file__).with_name("edits.jpg"), dpi=100, pil_kwargs={"quality": 88})
