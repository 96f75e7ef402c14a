"""The task in a browser, with simulated participants and stand-ins for the hosts."""

import csv
import io
import zipfile
from pathlib import PurePosixPath

import pandas as pd
import pytest
from PIL import Image

from socialcore import write_task
from tests.stimuli import hosts
from tests.stimuli.participant import Answer, Participant

pytestmark = pytest.mark.usefixtures("home")
HOSTS = {
    "own": (hosts.Site, {"send_to": "/save"}),
    "datapipe": (
        hosts.DataPipe,
        {"host": "datapipe", "experiment_id": "abc123", "send_to": "/api/data/"},
    ),
    "jatos": (hosts.Jatos, {"host": "jatos"}),
}


@pytest.fixture
def publish(photos, tmp_path):
    """Writes a task and serves it. Returns the server, with the task's `link` and `faces`."""
    servers = []

    def start(host="own", traits="kind", **options):
        handler, saving = HOSTS[host]
        table = write_task(photos, traits, tmp_path / "task", **{"checks": 0} | saving | options)
        servers.append(server := hosts.serve(handler, tmp_path))
        server.link = server.url + ("/publix/code" if host == "jatos" else "/task/")
        server.faces = faces_by_code(table)
        return server

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


def faces_by_code(table):
    return {PurePosixPath(row.image).stem: row.face[:-4] for row in table.itertuples()}


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


def answers_in(text):
    return [
        Answer(
            row["trait"].strip(),
            tuple(row[column] for column in ("face", "left", "right") if column in row),
            row["response"],
        )
        for row in rows_of(text)
        if row["task"] in ("rating", "choice")
    ]


def means_of(answers, faces):
    pressed = [(faces[a.codes[0]], a.trait, int(a.response)) for a in answers]
    return pd.DataFrame(pressed).groupby([0, 1])[2].mean().to_dict()


def printed_means(table):
    return table.set_index("face").stack().dropna().to_dict()


@pytest.mark.parametrize(
    ("host", "fault", "design", "screen", "by"),
    [
        ("datapipe", "reply lost", "rate", "laptop", "key"),
        ("jatos", (500,), "rate", "phone", "tap"),
        ("jatos", "reply lost", "choose", "laptop", "key"),
        ("datapipe", (500, {"error": "DATA_PERSIST_ERROR"}), "choose", "phone", "tap"),
        ("own", (302,), "rate", "laptop", "click"),
    ],
)
def test_a_reload_and_a_failing_server_lose_nothing_and_double_nothing(
    host, fault, design, screen, by, publish, new_page, command, tmp_path
):
    options = {"faces_each": 4, "repeats": 0.25, "checks": 1, "ask": ["age", "gender"]}
    server = publish(host, design=design, finish_url="/finished", **options)
    server.faults.append(fault)
    person = Participant(page := new_page(screen), by)
    page.goto(f"{server.link}?PROLIFIC_PID=5f3c9a")
    before = person.go_on(2)
    page.reload()
    assert person.look() == before
    while "about you" not in person.look().text:
        person.step()
    person.step()
    page.wait_for_url("**/finished")

    (saved,) = server.files.values()
    assert (server.faults, server.finishes, server.ended) == ([], [1], host == "jatos")
    assert answers_in(saved) == person.answers
    assert len(person.answers) == len(set(person.answers[:4])) + 1 == 5
    assert {(row["age"], row["gender"]) for row in rows_of(saved)} == {("31", "Woman")}
    assert host == "own" or rows_of(saved)[0]["deal"] == "1"

    with zipfile.ZipFile(data := tmp_path / "export.zip", "w") as archive:
        archive.writestr(*next(iter(server.files.items())))
    printed = printed_means(command("ratings", data)[0])
    if design == "rate":
        assert printed == pytest.approx(means_of(person.answers, server.faces))
        trials = command("ratings", data, "--long")[0]
        pressed = [[server.faces[a.codes[0]], "5f3c9a", int(a.response)] for a in person.answers]
        assert sorted(trials[["face", "rater", "rating"]].to_numpy().tolist()) == sorted(pressed)
    else:
        sides = [[server.faces[code] for code in a.codes] for a in person.answers]
        pressed = pd.DataFrame(sides, columns=["left", "right"]).assign(rater="a", trait="kind")
        is_left = [answer.response == "left" for answer in person.answers]
        pressed["chosen"] = pressed["left"].where(is_left, pressed["right"])
        pressed.to_csv(tmp_path / "pressed.csv", index=False)
        scores = printed_means(command("ratings", tmp_path / "pressed.csv")[0])
        assert len(set(scores.values())) > 1
        assert printed == pytest.approx(scores, abs=1e-6)


def test_downloads_are_read_as_given_whatever_things_are_called(
    new_page, photos, command, tmp_path
):
    traits = ["instructions", '=<b>"très" gai</script> $consent']
    names = ["=1+1", "a b#%20,'é <img src=x>", "attention"]
    files = [p.rename(photos / f"{n}.png") for p, n in zip(photos.iterdir(), names, strict=False)]
    faces = faces_by_code(write_task(files, traits, tmp_path / "task", traits_each=1, repeats=0))
    answers = []
    data = tmp_path / "data"
    page = new_page()
    for deal, who in enumerate(["practice", "Practice", "=cmd()"], start=1):
        page.goto(f"{(tmp_path / 'task' / 'index.html').as_uri()}?participant={who}&deal={deal}")
        with page.expect_download(timeout=120_000) as download:
            answers.append(Participant(page, attentive=deal < 3, seed=deal).finish())
        download.value.save_as(data / download.value.suggested_filename)
    for file in data.iterdir():
        rows = csv.reader(io.StringIO(file.read_text(encoding="utf-8")))
        assert not [cell for row in rows for cell in row if cell.startswith(tuple("=+-@"))]
    printed, said = command("ratings", data)
    printed = printed.rename(columns=lambda name: name.lstrip("'")).replace("'=1+1", "=1+1")
    assert printed_means(printed) == means_of(answers[0] + answers[1], faces)
    assert "attention" in said


def test_unconfirmed_answers_are_offered_as_a_file_and_never_finish(publish, new_page):
    server = publish(faces_each=1, finish_url="/finished")
    server.faults += [(200, "<!doctype html><form>"), (200, {"error": "disk full"}), (302,)]
    person = Participant(page := new_page("phone"), "tap")
    page.goto(f"{server.link}?participant=a")
    person.finish()
    assert "could not be sent" in person.look().text
    with page.expect_download() as download:
        person.press("Save the file")
    saved = download.value.path().read_bytes().decode()
    assert answers_in(saved) == person.answers
    assert "Continue" not in person.look().text
    assert (server.files, server.finishes) == ({}, [])

    for _ in range(2):  # coming back sends them, and coming back again does not
        (tab := page.context.new_page()).goto(f"{server.link}?participant=a", wait_until="commit")
        tab.wait_for_url("**/finished")
    assert list(server.files.values()) == [saved]


def test_slips_of_the_hand_answer_nothing(publish, new_page):
    server = publish(scale=(1, 10), faces_each=3, instructions="Read this.\n\n" * 3)
    person = Participant(page := new_page(), "key")
    page.goto(server.link)
    person.step()
    instructions = person.look()
    page.keyboard.press("Space")
    assert person.look() == instructions
    person.go_on(0)
    # Timed in the page, since a busy machine stretches the driver's pauses.
    page.evaluate("""async () => {
      const press = () => document.querySelector('[data-choice="4"]')?.click();
      press();
      await Promise.all([100, 300, 500, 700].map((ms) => sleep(ms).then(press)));
    }""")
    for number in ("10", "1"):
        person.opinion = lambda _, number=number: number
        person.step()
    person.finish()
    assert [a.response for a in answers_in(*server.files.values())] == ["5", "10", "1"]


def test_a_photo_that_fails_can_be_tried_again_or_skipped(publish, new_page, command, tmp_path):
    server = publish(faces_each=3)
    person = Participant(page := new_page("phone"), "tap")
    page.route("**/images/*", lambda route: route.abort())
    page.goto(server.link)
    while "could not be loaded" not in person.look().text:
        person.step()
    person.press("Skip")
    assert "could not be loaded" in person.look().text
    page.unroute("**/images/*")
    person.press("Try again")
    person.finish()
    (saved,) = server.files.values()
    assert [row["task"] for row in rows_of(saved)] == ["photo_failed", "rating", "rating"]
    (tmp_path / "saved.csv").write_text(saved, encoding="utf-8", newline="")
    printed = command("ratings", tmp_path / "saved.csv")[0]
    assert printed_means(printed) == means_of(person.answers, server.faces)


def test_a_brief_face_is_gone_before_it_can_be_answered(publish, new_page):
    server = publish(faces_each=2, exposure=100)
    person = Participant(page := new_page())
    page.goto(server.link)
    for answered in range(2):
        person.go_on(answered)
        assert page.locator(".picture img").is_hidden()
    person.finish()
    for row in rows_of(*server.files.values()):
        assert 90 <= int(row["shown_ms"]) <= int(row["rt"])


def test_without_an_id_a_new_tab_asks_who_is_there_and_the_old_one_stops(publish, new_page):
    server = publish(faces_each=2)
    person = Participant(first := new_page())
    first.goto(f"{server.link}?PROLIFIC_PID={{{{%PROLIFIC_PID%}}}}")
    before = person.go_on(1)
    person.page = first.context.new_page()
    person.page.goto(server.link)
    assert "Start as a new participant" in person.look().text
    assert person.go_on(1) == before
    person.finish()
    first.get_by_text("another tab").wait_for()
    (saved,) = server.files.values()
    assert answers_in(saved) == person.answers
    assert rows_of(saved)[0]["participant"].startswith("anonymous-")


def test_without_consent_nothing_is_sent_or_kept(publish, new_page):
    consent = "Age < 18? <b>Leave</b>.\n\nYou get $5."
    server = publish(consent=consent)
    page = new_page("phone")
    page.goto(server.link)
    assert page.locator(".prose").inner_text() == consent
    page.get_by_role("button", name="I do not agree").tap()
    page.get_by_text("nothing was recorded").wait_for()
    assert (server.files, page.evaluate("localStorage.length")) == ({}, 0)


@pytest.mark.parametrize(
    ("options", "spread"),
    [
        ({"faces_each": 7}, 1),
        ({"faces_each": 7, "traits_each": 1}, 1),
        ({"faces_each": 7, "traits_each": 2}, 2),
        ({"identity": r"^p(\d+)"}, 1),
        ({"identity": r"^p(\d+)", "faces_each": 4, "traits_each": 1}, 1),
    ],
)
def test_deals_keep_the_counts_even_at_every_size_of_sample(options, spread, new_page, tmp_path):
    (folder := tmp_path / "photos").mkdir()
    for number in range(30):
        Image.new("RGB", (8, 8)).save(folder / f"p{number // 3}_{number % 3}.png")
    faces = faces_by_code(write_task(folder, ["a", "b", "c"], tmp_path / "task", **options))
    (page := new_page()).goto((tmp_path / "task" / "index.html").as_uri())
    counts = pd.DataFrame(0, list(faces), list("abc"))
    raters = pd.Series(0, list("abc"))
    deals = page.evaluate("range(60, 1).map(deal)")
    for deal in deals:
        assert len(set(deal["traits"])) == options.get("traits_each", 3)
        assert len(set(deal["faces"])) == options.get("faces_each", 10)
        people = {faces[code].partition("_")[0] for code in deal["faces"]}
        assert "identity" not in options or len(people) == len(deal["faces"])
        counts.loc[deal["faces"], deal["traits"]] += 1
        raters[deal["traits"]] += 1
        assert (counts.max() - counts.min()).max() <= spread
        assert raters.max() - raters.min() <= 1
    assert len({frozenset(deal["faces"]) for deal in deals}) > 50  # and not a few fixed sets
