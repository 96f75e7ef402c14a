"""Draws docs/measures.png: python docs/draw_measures.py"""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

from socialcore.faces.find import open_photo
from socialcore.features.measures import TOP
from socialcore.features.skin import patch_centres
from socialcore.studies.demo.drawing import FaceParameters, draw_face

face = open_photo(draw_face(FaceParameters(), size=900))[1]
p = face.landmarks
pupils = p[[37, 40]].mean(0), p[[44, 47]].mean(0)
WIDTHS = {
    "pupil_distance": pupils,
    "eye_width": p[[42, 45]] + [0, 5],
    "cheek_width": p[[1, 15]],
    "nose_width": p[[31, 35]],
    "mouth_level_width": p[[4, 12]],
    "cheek_to_chin": p[[14, 8]],
}
HEIGHTS = {
    "brow_to_top": (TOP - [50, 0], p[19]),
    "forehead_length": (TOP, p[27]),
    "pupils_to_top": (TOP + np.array([40, 0]), pupils[1]),
    "face_length": (TOP + np.array([110, 0]), p[8] + [110, 0]),
    "eye_height": p[[37, 41]],
    "nose_length": p[[27, 33]],
    "pupils_to_lip": (pupils[1], p[53]),
    "lip_thickness": p[[51, 57]] - [9, 0],
    "chin_length": p[[57, 8]],
}
BLUE, RED = "#1d4ed8", "#b91c1c"

figure = Figure((10.5, 3.7), layout="constrained")
for axes, lines in zip(figure.subplots(1, 2), (WIDTHS, HEIGHTS), strict=True):
    axes.imshow(face.pixels, alpha=0.55)
    axes.set(xlim=(20, 440), ylim=(336, -4))
    axes.axis("off")
    rows = np.linspace(*((140, 300) if lines is WIDTHS else (25, 300)), len(lines))
    for (name, (a, b)), y in zip(lines.items(), rows, strict=True):
        axes.plot(*np.transpose([a, b]), color=BLUE, marker=".", ms=4)
        on_line = a + (b - a) * (
            0.9 if lines is WIDTHS else np.clip((y - a[1]) / (b - a)[1], 0.2, 0.8)
        )
        axes.annotate(
            name, on_line, (340, y), va="center", arrowprops={"arrowstyle": "-", "lw": 0.4}
        )
left = figure.axes[0]
(x, y), right = (p[:3, 0].min(), p[[37, 38, 43, 44], 1].mean()), p[14:17, 0].max()
left.plot([x, right, right, x, x], [y, y, p[51, 1], p[51, 1], y], color=RED, lw=1)
left.annotate("fwhr", (right, y), (340, 105), color=RED, arrowprops={"arrowstyle": "-", "lw": 0.4})
left.plot(*patch_centres(p).T, "s", ms=16, mfc="none", mec="#047857")
left.annotate(
    "skin patches",
    patch_centres(p)[2] + [13, 0],
    (340, 70),
    color="#047857",
    arrowprops={"arrowstyle": "-", "lw": 0.4},
)
figure.savefig(file := Path(__file__).with_name("measures.png"), dpi=90)
Image.open(file).convert("RGB").quantize(128, Image.Quantize.FASTOCTREE).save(file, optimize=True)
