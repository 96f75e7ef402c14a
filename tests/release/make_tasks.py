"""Make the task data of fba50d2 and adfb2c7, each with that commit. 3f74387 had no `task`.

    npm install --prefix /tmp/js jspsych@8.3.0 @jspsych/plugin-{html-button-response,preload}@2.1.0
    python tests/release/make_tasks.py /tmp/js

It is run once, in a clone, with Chromium on PATH. The release writes each task on the drawn
photos, simulated participants take part in the browser, and the files that its page downloads are
kept as they came. fba50d2 loads jsPsych from the web unless it is given an npm install, whose copy
is left out for its size.
"""

import io
import json
import os
import random
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from make_3f74387 import DATA, HERE, PHOTOS
from playwright.sync_api import sync_playwright

BOTH_TRAITS = ["--trait", "happy", "--trait", "trustworthy", "--repeats", "0.25"]
TASKS = {
    "fba50d2": {"rate": BOTH_TRAITS},
    "adfb2c7": {
        "rate": [*BOTH_TRAITS, "--ask", "age"],
        "choose": [*BOTH_TRAITS, "--design", "choose"],
    },
}
INATTENTIVE = "P04"
PARTICIPANTS = ["P01", "P02", "P03", INATTENTIVE]
OFFLINE = ["--disable-gpu", "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND"]
SCREEN = """() => {
  const all = (selector) => [...document.querySelectorAll(`#task ${selector}`)];
  const buttons = all("button:enabled");
  if (!buttons.length) return null;
  return {
    text: document.querySelector("#task").innerText,
    images: all("img").map((image) => image.getAttribute("src")),
    bold: all("b")[0]?.textContent ?? "",
    buttons: buttons.map((button) => button.innerText.trim()),
  };
}"""


def unpack_release(commit, folder):
    archive = subprocess.check_output(["git", "archive", commit], cwd=HERE.parents[1])
    with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
        tar.extractall(folder, filter="data")


def socialcore(code, folder, *arguments):
    """Return the table that the release in `code` prints. It gets a home folder of its own."""
    environment = os.environ | {"PYTHONPATH": str(code), "HOME": str(code)}
    command = [sys.executable, "-m", "socialcore", *arguments]
    return pd.read_csv(io.BytesIO(subprocess.check_output(command, cwd=folder, env=environment)))


def take_part(page, participant, face_of_image):
    """Go through the task, and return each judgement as it was pressed."""
    rng = random.Random(participant)
    pressed = []
    while True:
        screen = page.wait_for_function(SCREEN, polling=100).json_value()
        if "Your answers" in screen["text"]:
            return pressed
        buttons = screen["buttons"]
        answer = buttons[0]
        if screen["images"]:
            answer = rng.choice(buttons)
            faces = [face_of_image[image] for image in screen["images"]]
            pressed.append([participant, screen["bold"], " ".join(faces), answer])
        elif screen["bold"] in buttons:  # an attention check
            wrong = next(button for button in buttons if button != screen["bold"])
            answer = wrong if participant == INATTENTIVE else screen["bold"]
        elif "How old" in screen["text"]:
            page.get_by_label("How old").fill(str(rng.randint(20, 60)))
        page.get_by_role("button", name=answer, exact=True).click()


def collect(browser, folder, faces):
    """Save each participant's download in data/, and return all that they pressed."""
    face_of_image = dict(zip(faces["image"], faces["face"], strict=True))
    pressed = []
    for participant in PARTICIPANTS:
        with browser.new_context() as context:
            page = context.new_page()
            page.goto(f"{(folder / 'task' / 'index.html').as_uri()}?participant={participant}")
            with page.expect_download(timeout=300_000) as download:
                pressed += take_part(page, participant, face_of_image)
            download.value.save_as(folder / "data" / download.value.suggested_filename)
    return pd.DataFrame(pressed, columns=["participant", "trait", "faces", "answer"])


def make_task(browser, code, folder, options):
    """Fill `folder` with a task and its data, and return what the release read from them."""
    (folder / "photos").mkdir(parents=True)
    for photo in PHOTOS:
        shutil.copy(photo, folder / "photos")
    faces = socialcore(code, folder, "task", "photos", "--output", "task", *options)
    collect(browser, folder, faces).to_csv(folder / "pressed.csv", index=False)
    shutil.rmtree(folder / "photos")
    return socialcore(code, folder, "ratings", "data").to_dict("list")


def neutral(member):
    return member.replace(mtime=0, uid=0, gid=0, uname="", gname="", deep=False)


def make_tasks(browser, commit, scratch, jspsych):
    unpack_release(commit, scratch / "release")
    expected = {}
    for design, options in TASKS[commit].items():
        if commit == "fba50d2":
            options = [*options, "--jspsych", jspsych]
        expected[design] = make_task(browser, scratch / "release", scratch / design, options)
        if commit == "fba50d2":
            shutil.rmtree(scratch / design / "task" / "lib")
    (DATA / commit).mkdir(exist_ok=True)
    (DATA / commit / "tasks.json").write_text(json.dumps(expected, indent=1) + "\n")
    with tarfile.open(DATA / commit / "tasks.tar.xz", "w:xz", preset=9) as tar:
        for design in expected:
            tar.add(scratch / design, design, filter=neutral)


if __name__ == "__main__":
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE)
        for commit in TASKS:
            with TemporaryDirectory() as scratch:
                make_tasks(browser, commit, Path(scratch), Path(sys.argv[1]).absolute())
