"""The page of `label`, in headless Chromium. With FOVEATE_SCREENSHOTS, pictures of it go to that folder."""

import csv
import http.client
import json
import os
import shutil
import socket
import subprocess
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from conftest import FRAMES, SIZE, true_box
from playwright.sync_api import expect, sync_playwright

HEADER = "frame,id,label,x,y,w,h\n"
MARKUP = '<img src=x onerror="document.title=1">, =dog'
expect.set_options(timeout=60_000)


class Server:
    def __init__(self, program, video, prompts):
        self.command = [program, "label", video, "--prompts", prompts, "--json", "--device=cpu"]
        self.prompts, self.port = prompts, 0
        self.start()

    def start(self):
        self.process = subprocess.Popen([*self.command, f"--port={self.port}"], stdout=subprocess.PIPE)
        self.address = json.loads(self.process.stdout.readline())["address"]
        self.port = urlsplit(self.address).port

    def kill(self):
        self.process.kill()
        self.process.communicate()

    def rows(self):
        return list(csv.reader(self.prompts.read_text().splitlines()))[1:]

    def ask(self, path, body=None, **headers):
        connection = http.client.HTTPConnection("127.0.0.1", self.port)
        path = path if path.startswith("/") else urlsplit(self.address).path + path
        connection.request("GET" if body is None else "POST", path, body and json.dumps(body), headers)
        response = connection.getresponse()
        return response.status, response.read()


@pytest.fixture
def server(program, video, tmp_path):
    (tmp_path / "prompts.csv").touch()
    server = Server(program, video, tmp_path / "prompts.csv")
    yield server
    server.kill()


@pytest.fixture
def page(server):
    chromium = shutil.which("chromium") or pytest.skip("chromium is not on the PATH")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page(viewport={"width": 1366, "height": 768})
        errors, urls = [], []
        page.on("pageerror", lambda error: errors.append(error))
        page.on("request", lambda request: urls.append(request.url))
        page.goto(server.address)
        settle(page)
        yield page
        assert not errors and {urlsplit(url).netloc for url in urls} == {f"127.0.0.1:{server.port}"}


def repaint(page):
    page.evaluate("() => new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")


def settle(page):
    """Waits until the frame is shown, and all is saved and tracked."""
    repaint(page)
    expect(page.locator("#hint")).to_contain_text("Drag")
    expect(page.locator("#saved")).to_have_text("Saved")
    expect(page.locator("#progress")).not_to_contain_text("to track")


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)
        settle(page)


def go_to(page, frame):
    page.keyboard.press("g")
    page.keyboard.type(str(frame))
    press(page, "Enter")


def drag(page, start, end):
    """Between two points of the frame."""
    stage = page.locator("#stage").bounding_box()
    scale = min(stage["width"] / SIZE[0], stage["height"] / SIZE[1])
    middle = [stage["x"] + stage["width"] / 2, stage["y"] + stage["height"] / 2]
    start, end = ([middle[axis] + scale * (at[axis] - SIZE[axis] / 2) for axis in (0, 1)] for at in (start, end))
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=3)
    page.mouse.up()


def draw(page, box):
    drag(page, box[:2], (box[0] + box[2], box[1] + box[3]))
    settle(page)


def box_of(row):
    x, y, w, h = map(float, row[3:7])
    return pytest.approx((x - 1, y - 1, w, h), abs=0.6)


def shoot(page, name):
    if folder := os.environ.get("FOVEATE_SCREENSHOTS"):
        page.screenshot(path=Path(folder) / f"{name}.png")


def test_from_an_empty_file_to_an_export_with_a_reload_and_a_killed_server(page, server, foveate, video, tmp_path):
    shoot(page, "empty")
    go_to(page, 30)
    draw(page, true_box(0, 30))
    page.keyboard.press("r")
    page.keyboard.type(MARKUP)
    press(page, "Enter")
    draw(page, true_box(1, 30))
    page.get_by_label("Name of object 2").fill("cat")
    press(page, "Enter", "Home")
    assert [(*row[:3], box_of(row)) for row in server.rows()] == [
        ("30", "1", MARKUP, true_box(0, 30)),
        ("30", "2", "cat", true_box(1, 30)),
    ]
    expect(page.locator("#objects .status")).to_have_text(["held", "held"])

    go_to(page, 50)
    press(page, "x")
    page.reload()
    settle(page)
    expect(page.get_by_label("Name of object 1")).to_have_value(MARKUP)
    expect(page.locator("#frame")).to_have_value("50")
    assert page.locator("img").count() == 0 and page.title().startswith("two cards")
    press(page, "Control+z")
    assert len(server.rows()) == 2
    press(page, "Control+y")
    assert server.rows()[2] == ["50", "2", "cat", "", "", "", ""]

    server.kill()
    page.get_by_label("Name of object 1").fill("dog")
    expect(page.locator("#saved")).to_have_text("Not saved: 1")
    expect(page.locator("#alert")).to_contain_text("This browser keeps your edits")
    shoot(page, "killed")
    assert len(server.rows()) == 3
    server.start()
    page.goto(server.address)
    settle(page)
    assert [row[2] for row in server.rows()] == ["dog", "cat", "cat"]

    page.keyboard.press("e")
    page.locator("#format").select_option("coco")
    page.locator("#write").click()
    expect(page.locator("#exported")).to_contain_text(f"Wrote {FRAMES} images with {FRAMES + 49} boxes")
    shoot(page, "export")
    first = json.loads((tmp_path / "prompts-coco/annotations/instances_train.json").read_text())["annotations"][1]
    assert first["bbox"] == pytest.approx(true_box(0 if first["category_id"] == 2 else 1, 1), abs=3)
    page.locator("#format").select_option("tracks")
    page.locator("#write").click()
    expect(page.locator("#exported")).to_contain_text("prompts-tracks.csv")

    # The command gets the same tracks from the file alone.
    shutil.copy(server.prompts, tmp_path / "copy.csv")
    assert foveate("track", "builtin", video, "--prompts", tmp_path / "copy.csv", "--csv", tmp_path / "again.csv")[
        "steps"
    ]
    assert (tmp_path / "again.csv").read_text() == (tmp_path / "prompts-tracks.csv").read_text()


def test_the_pointer_moves_and_resizes_a_box_and_scrubs(page, server):
    draw(page, (100, 60, 40, 30))
    drag(page, (120, 75), (130, 95))
    settle(page)
    assert box_of(server.rows()[0]) == (110, 80, 40, 30)
    drag(page, (150, 110), (160, 115))
    settle(page)
    drag(page, (110, 100), (104, 90))
    settle(page)
    assert [box_of(row) for row in server.rows()] == [(104, 80, 56, 35)]
    page.get_by_label("Delete object 1").click()
    settle(page)
    assert server.rows() == []

    lane = page.locator("#timeline").bounding_box()
    page.mouse.click(lane["x"] + lane["width"] - 12, lane["y"] + 8)
    expect(page.locator("#frame")).to_have_value(str(FRAMES))
    press(page, "Shift+ArrowLeft")
    expect(page.locator("#frame")).to_have_value(str(FRAMES - 10))
    page.keyboard.press(" ")
    expect(page.locator("#frame")).to_have_value(str(FRAMES))


def test_the_keyboard_alone_makes_a_box_and_mends_a_doubtful_span(page, server):
    press(page, "b", *["Shift+A"] * 12, *["Shift+W"] * 6, "d", "d", "Shift+K", "i", "i")
    assert [box_of(row) for row in server.rows()] == [true_box(0, 1)]

    # Another program adds a box on the wrong card, in a file of its own making.
    x, y, w, h = true_box(1, FRAMES)
    theirs = (
        server.prompts.read_text().replace(HEADER, f"My notes\n{HEADER}") + f"{FRAMES},1,,{x + 1},{y + 1},{w},{h}\n"
    )
    server.prompts.write_text(theirs)
    expect(page.locator("#review")).to_contain_text("1: ends disagree")
    press(page, "n")
    expect(page.locator("#objects .status")).to_have_text("doubtful")
    assert 20 < int(page.locator("#frame").input_value()) < 40
    shoot(page, "doubt")
    press(page, "End", "Delete", "End", "Enter")
    expect(page.locator("#review")).to_have_text("Nothing is in doubt.")
    assert box_of(server.rows()[1]).expected == pytest.approx(true_box(0, FRAMES), abs=3)
    assert Path(f"{server.prompts}.original").read_text() == theirs


def test_the_server_answers_only_its_own_page(server):
    edit = [{"kind": "key", "id": 1, "frame": 1, "box": [1, 1, 9, 9]}]
    assert server.ask("")[0] == 200 and server.ask("frame/1/999")[1].startswith(b"\xff\xd8")
    for path, headers in [
        ("/", {}),
        (f"/{'0' * 32}/edits", {}),
        ("edits", {"Host": f"elsewhere.example:{server.port}"}),
        ("edits", {"Origin": "http://elsewhere.example"}),
        ("edits", {"Origin": "null"}),
    ]:
        assert server.ask(path, edit, **headers)[0] == server.ask(path, **headers)[0] == 403
    for path in ["../prompts.csv", "prompts.csv", "%2e%2e/prompts.csv", "frame/../1.png", "package.json"]:
        assert server.ask(path)[0] in (400, 404)
    assert server.ask(f"frame/{FRAMES + 1}/99")[0] == 400
    assert server.ask("edits", [*edit, edit[0] | {"frame": FRAMES + 1}])[0] == 400
    assert server.rows() == []
    # Another address of this machine's own loopback would reach a server that listens on all.
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.2", server.port))


def test_a_file_that_another_program_has_spoilt_is_not_written_over(server):
    server.prompts.write_text(f"{HEADER}1,1,dog,x,1,9,9\n")
    status, message = server.ask("edits", [{"kind": "key", "id": 1, "frame": 2, "box": None}])
    assert status == 500 and b"line 2" in message
    assert server.rows() == [["1", "1", "dog", "x", "1", "9", "9"]]
