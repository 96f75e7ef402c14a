"""What the app needs of the API: a look at a file and at an edit, and word of long work."""

import numpy as np
import pytest
from PIL import Image

import socialcore
from socialcore.faces.find import open_photo
from socialcore.stimuli.cut import cut


def test_a_file_is_shown_as_text_even_if_it_raises_a_question(save):
    file = save("who,what,a,b\n" + "".join(f"p{n % 3},00{n // 3},1,2\n" for n in range(12)))
    with pytest.raises(socialcore.Question):
        socialcore.read_ratings(file)
    cells = socialcore.preview_ratings(file, rows=2, images="ignored")
    assert cells.to_dict("list") == {
        "who": ["p0", "p1"], "what": ["000", "000"], "a": ["1", "1"], "b": ["2", "2"]
    }  # fmt: skip


def test_work_is_watched_and_cancelled(drawings, tmp_path):
    steps = []
    with socialcore.watch(steps.append, lambda _: None):
        socialcore.measure(drawings)
    assert [step.done for step in steps] == [0, 1, 2, 3, 4, 5, 6, 6]
    assert {(step.label, step.total) for step in steps} == {("Measuring", 6)}
    assert steps[3].seconds_left > 0

    def stop(step):
        if step.done == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), socialcore.watch(stop, print):
        socialcore.measure(drawings)
    socialcore.measure(drawings[:1])
    assert len(steps) == 8


@pytest.mark.weights
def test_a_preview_shows_the_edit_that_is_made(drawings, tmp_path):
    Image.fromarray(drawings[0]).save(photo := tmp_path / "a.png")
    made = tmp_path / "made.png"
    socialcore.edit_photos(photo, "dominant", made, strength=2, model="ready-fast")
    preview = socialcore.EditPreview(photo, "dominant", "ready-fast")
    size = preview.at(0).size
    expected = cut(np.asarray(Image.open(made)), open_photo(photo)[1], size)
    errors = [np.abs(np.array(preview.at(s), int) - expected).mean() for s in (2, 0, -2)]
    assert errors[0] < errors[1] / 3 < errors[2] / 3
