"""The commands and calls for videos."""

import json
import subprocess
import tempfile
import time
import urllib.request
from collections.abc import Callable, Iterator
from pathlib import Path

import cv2
import foveate
import numpy as np
from inputs import FFMPEG, FRAMES, KOI, Inputs, box_flags, boxes
from timing import Cost, Job, Timer, call, command, in_turn, quoted, reply, slower_of, times

# Where a seek lands: so many frames before the end.
BEFORE_THE_END = 20
FRAMES_IN_MEMORY = 30
THROUGH_RGB_TO = "-vf format=rgb24 -pix_fmt"


def jobs(inputs: Inputs) -> Iterator[Job]:
    yield from seeking(inputs)
    yield from tracking(inputs)
    yield from labelling(inputs)
    yield from in_python(inputs)


def decoding(source: str, options: str = "") -> Timer:
    return command(f"{FFMPEG} {source} {options} -pix_fmt rgb24 -f rawvideo - | cat >/dev/null")


def tracking_alone(line: str) -> Timer:
    def timer() -> Cost:
        summary = reply(line)
        return Cost(summary["frames"] / summary["fps"])

    return timer


def seeking(inputs: Inputs) -> Iterator[Job]:
    minutes = inputs.pick(1, 10)
    video, number = quoted(inputs.long_video(minutes)), minutes * 60 * 30 - BEFORE_THE_END
    seek = f"-ss {(number - 1) / 30} -i {video}"
    frame = f"{inputs.foveate} frame --out grid.png"
    yield Job(
        "`frame --start`, after 1 or 10 minutes of 1080p",
        command(f"{frame} {video} --start {number}"),
        "`ffmpeg -ss` to a PNG file",
        command(f"{FFMPEG} {seek} -frames:v 1 frame.png"),
    )
    track = f"{inputs.foveate} track builtin {video} {box_flags(1080)} --start {number} --out boxes.txt"
    floor = in_turn(decoding(seek), tracking_alone(track))
    yield Job("`track --start`, the last 21 frames of those", command(track), "`ffmpeg -ss`, and tracking", floor)
    count = inputs.pick(500, 5000)
    at = f"{frame} {quoted(inputs.frame_folder(count))} --start"
    yield Job(
        "`frame --start`, at image 500 or 5,000 of a folder",
        command(f"{at} {count}"),
        "Its first image",
        command(f"{at} 1"),
    )


def tracking(inputs: Inputs) -> Iterator[Job]:
    height = inputs.pick(720, 2160)
    video = quoted(inputs.video(height))
    track = f"{inputs.foveate} track pretrained {video} {box_flags(height)} --out boxes.txt"
    floor = slower_of(decoding(f"-i {video}"), tracking_alone(track))
    yield Job("`track pretrained`, 720p or 4K", command(track), "The slower of decoding to RGB and tracking", floor)

    height = inputs.pick(360, 1080)
    video = quoted(inputs.video(height))
    track = f"{inputs.foveate} track builtin {video} {box_flags(height)} --out boxes.txt"
    plain = command(track)
    yield Job("`track builtin`", plain, "The same", slower_of(decoding(f"-i {video}"), tracking_alone(track)))
    yield Job("`track --report`", command(f"{track} --report report.html"), "`track`", plain)
    floor = in_turn(plain, command(f"{FFMPEG} -i {video} -preset veryfast copy.mp4"))
    yield Job("`track --annotate`", command(f"{track} --annotate boxes.mp4"), "`track`, and ffmpeg's encoding", floor)

    follow = f"{inputs.foveate} follow builtin {video} {box_flags(height)}"
    floor = in_turn(plain, command(f"{FFMPEG} -i {video} -vf crop=ih*9/16:ih cut.mp4"))
    yield Job("`follow`", command(f"{follow} --out cut.mp4"), "`track`, and ffmpeg's cropping", floor)
    yield Job("`follow --live`", command(f"{follow} --live"), "`track`", plain)

    detector = quoted(inputs.detector())
    detect = command(f"{inputs.foveate} detect {detector} {video} --csv boxes.csv")
    on_a_frame = foveate.Detector(inputs.detector(), device="cpu").detect
    first = read_frames(inputs.video(height))
    floor = in_turn(decoding(f"-i {video}"), times(FRAMES, call(lambda: on_a_frame(first), len(first))))
    yield Job("`detect`, on a video", detect, "Decoding, and `Detector.detect`", floor)
    track = f"{inputs.foveate} track builtin {video} --out tracks.txt"
    floor = in_turn(command(f"{track} {box_flags(height, len(KOI))}"), times(1 / 3, detect))
    yield Job(
        "`track --detector`", command(f"{track} --detector {detector}"), "`track`, and a third of `detect`", floor
    )


def labelling(inputs: Inputs) -> Iterator[Job]:
    height = inputs.pick(360, 1080)
    video, tracks = quoted(inputs.video(height)), quoted(inputs.tracks(height))
    track = f"{inputs.foveate} track builtin {video} --csv tracks.csv"
    ends = f"""awk -F, 'NR == 1 || $3 == 1 && ($1 == 1 || $1 == {FRAMES})' {tracks} | cut -d, -f1,3-7 >prompts.csv"""
    yield Job(
        "`track --prompts`, from both ends",
        command(f"{ends}; {track} --prompts prompts.csv"),
        "`track`, twice",
        times(2, command(f"{track} {box_flags(height)}")),
    )
    yield Job(
        "`dataset`",
        command(f"{inputs.foveate} dataset {video} {tracks} --format coco --out set"),
        "ffmpeg through RGB to JPEG files",
        command(f"{FFMPEG} -i {video} {THROUGH_RGB_TO} yuvj420p -q:v 2 %d.jpg"),
    )
    yield Job(
        "`label`, a jump to frame 100",
        lambda: jump_on_the_page(inputs.program, inputs.video(height), 100),
        "`ffmpeg -ss` to a JPEG file",
        command(f"{FFMPEG} -ss 3.3 -i {video} -frames:v 1 frame.jpg"),
    )
    floor = command(f"{FFMPEG} -i {quoted(inputs.folder / 'sample.mp4')} {THROUGH_RGB_TO} yuv420p copy.mp4")
    yield Job("`sample`", command(f"{inputs.foveate} sample"), "ffmpeg's encoding from RGB", floor, has_sizes=False)


def jump_on_the_page(program: Path, video: Path, number: int) -> Cost:
    with tempfile.TemporaryDirectory() as folder:
        words = [str(program), "label", str(video), f"--prompts={folder}/prompts.csv", "--json", "--device=cpu"]
        with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
            address = json.loads(server.stdout.readline() if server.stdout else b"")["address"]
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            width = json.load(direct.open(f"{address}project"))["size"][0]
            start = time.perf_counter()
            direct.open(f"{address}frame/{number}/{width}").read()
            cost = Cost(time.perf_counter() - start)
            server.terminate()
    return cost


def read_frames(video: Path) -> list[np.ndarray]:
    capture = cv2.VideoCapture(str(video))
    return [cv2.cvtColor(capture.read()[1], cv2.COLOR_BGR2RGB) for _ in range(FRAMES_IN_MEMORY)]


def in_python(inputs: Inputs) -> Iterator[Job]:
    height = inputs.pick(720, 2160)
    video = inputs.video(height)
    frames = read_frames(video)
    tracker = foveate.Tracker("pretrained", device="cpu")

    def updates(convert: Callable[[np.ndarray], np.ndarray]) -> Timer:
        def timer() -> Cost:
            first, *later = map(convert, frames)
            tracker.init(first, boxes(height)[0])
            return call(lambda: list(map(tracker.update, later)), len(later))()

        return timer

    plain = updates(lambda frame: frame)
    track = f"{inputs.foveate} track pretrained {quoted(video)} {box_flags(height)} --out boxes.txt"
    floor = times(1 / FRAMES_IN_MEMORY, tracking_alone(f"{track} --end {FRAMES_IN_MEMORY}"))
    yield Job("`Tracker.update`, 720p or 4K", plain, "The command's tracking", floor)
    yield Job("`Tracker.update`, in grey", updates(lambda frame: cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY)), "RGB", plain)
    reverse = updates(lambda frame: cv2.cvtColor(frame, cv2.COLOR_RGB2BGR)[..., ::-1])
    yield Job("`Tracker.update`, on `frame[..., ::-1]`", reverse, "RGB", plain)

    def several() -> Cost:
        many = foveate.MultiTracker("pretrained", device="cpu")
        for box in boxes(height):
            many.add(frames[0], box)
        return call(lambda: list(map(many.update, frames[1:])), len(frames) - 1)()

    yield Job("`MultiTracker.update`, of three", several, "Three of `Tracker.update`", times(len(KOI), plain))

    def steering() -> Cost:
        camera = foveate.Camera("builtin", device="cpu")
        tracker.init(frames[0], boxes(height)[0])
        results = [tracker.update(frame) for frame in frames[1:]]
        return call(lambda: [camera.act(result, frames[0].shape) for result in results], len(results))()

    yield Job("`Camera.act`", steering, has_sizes=False)
