"""Serves a generated video on 127.0.0.1 as MJPEG, MPEG-TS and RTSP, and times the rows that `track` gives of it.

    python scripts/live_lag.py FOVEATE [--seconds S] [--rate R] [--objects N]        (needs ffmpeg)

A row's lag is the time since its frame was sent.
"""

import argparse
import json
import re
import socket
import ssl
import struct
import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from statistics import median

KINDS = ["mjpeg", "mpegts", "rtsp"]
H264 = "-c:v libx264 -preset ultrafast -tune zerolatency -x264-params sliced-threads=0:threads=1:aud=1 -g 30"
FORMATS = {"mjpeg": "-q:v 5 -f mjpeg", "mpegts": f"{H264} -f mpegts", "rtsp": f"{H264} -f h264"}
SDP = "v=0\r\no=- 0 0 IN IP4 127.0.0.1\r\ns=test\r\nt=0 0\r\nm=video 0 RTP/AVP 96\r\na=rtpmap:96 H264/90000\r\n"
TS_PACKET = 188
# The sync byte, and the start of a payload in ffmpeg's first stream.
TS_FRAME_START = b"\x47\x41\x00"
MAX_RTP_PAYLOAD = 1400


def encoded(kind: str, seconds: float, rate: int) -> list[bytes]:
    """The bytes of each frame."""
    command = f"ffmpeg -v error -f lavfi -i testsrc2=s=640x360:r={rate}:d={seconds} {FORMATS[kind]} -"
    data = subprocess.run(command.split(), check=True, stdout=subprocess.PIPE).stdout
    if kind == "mpegts":
        starts = [0, *[at for at in range(0, len(data), TS_PACKET) if data.startswith(TS_FRAME_START, at)][1:]]
    else:
        starts = [found.start() for found in re.finditer(b"\xff\xd8\xff" if kind == "mjpeg" else b"\0\0\0\1\x09", data)]
    return [data[start:end] for start, end in zip(starts, [*starts[1:], len(data)], strict=True)]


def rtp_payloads(frame: bytes) -> Iterator[bytes]:
    """Each unit of H.264 whole, or in the fragments of RFC 6184."""
    for unit in filter(None, re.split(b"\0?\0\0\1", frame)):
        pieces = [unit[at : at + MAX_RTP_PAYLOAD] for at in range(1, len(unit), MAX_RTP_PAYLOAD)]
        for index, piece in enumerate(pieces):
            ends = (index == 0) << 7 | (index == len(pieces) - 1) << 6
            yield unit if len(pieces) == 1 else bytes([unit[0] & 0xE0 | 28, ends | unit[0] & 0x1F]) + piece


class Server:
    """It plays its frames to each client in turn, and then hangs up."""

    def __init__(self, kind: str, seconds: float, rate: int, tls: ssl.SSLContext | None = None) -> None:
        self.kind, self.rate, self.frames = kind, rate, encoded(kind, seconds, rate)
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.tls = tls
        self.url = f"{'rtsp' if kind == 'rtsp' else 'http'}://127.0.0.1:{self.listener.getsockname()[1]}/video"
        self.requests: list[str] = []
        self.moved_to: str | None = None
        self.sent: list[float] = []
        self.packets = 0
        threading.Thread(target=self.serve, daemon=True).start()

    def serve(self) -> None:
        while True:
            with suppress(OSError), self.accept() as client:
                client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                while not self.answer(client):
                    pass
                start = time.perf_counter()
                for index, frame in enumerate(self.frames):
                    time.sleep(max(0, start + index / self.rate - time.perf_counter()))
                    self.sent.append(time.perf_counter())
                    client.sendall(self.packed(index, frame))

    def accept(self) -> socket.socket:
        client = self.listener.accept()[0]
        return self.tls.wrap_socket(client, server_side=True) if self.tls else client

    def answer(self, client: socket.socket) -> bool:
        """Answers one request, and returns whether the frames are to follow."""
        self.requests.append(request := client.recv(1 << 16).decode())
        if not request:
            raise ConnectionError
        if self.kind != "rtsp":
            kind = "multipart/x-mixed-replace;boundary=frame" if self.kind == "mjpeg" else "video/mp2t"
            client.sendall(f"HTTP/1.1 200 OK\r\nContent-Type: {kind}\r\nConnection: close\r\n\r\n".encode())
            return True
        body = SDP if request.startswith("DESCRIBE") else ""
        headers = [*re.findall(r"CSeq: \d+", request), "Session: 1", f"Content-Length: {len(body)}"]
        headers += ["Transport: RTP/AVP/TCP;unicast;interleaved=0-1"] * request.startswith("SETUP")
        status = f"302 Moved\r\nLocation: {self.moved_to}" if body and self.moved_to else "200 OK"
        client.sendall("\r\n".join([f"RTSP/1.0 {status}", *headers, "", body]).encode())
        return request.startswith("PLAY")

    def packed(self, index: int, frame: bytes) -> bytes:
        if self.kind == "mjpeg":
            return b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%b\r\n" % (len(frame), frame)
        if self.kind == "mpegts":
            return frame
        payloads, packets = list(rtp_payloads(frame)), b""
        for number, payload in enumerate(payloads, 1):
            self.packets += 1
            kind = (number == len(payloads)) << 7 | 96
            header = struct.pack(">BBHII", 0x80, kind, self.packets % 2**16, index * 90000 // self.rate, 1)
            packets += struct.pack(">cBH", b"$", 0, len(header + payload)) + header + payload
        return packets


def measure(foveate: str, kind: str, seconds: float, rate: int, objects: int) -> str:
    server = Server(kind, seconds + 1, rate)
    boxes = [f"--box={20 + 70 * (index % 8)},{20 + 65 * (index // 8 % 5)},50,50" for index in range(objects)]
    command = [foveate, "track", "builtin", server.url, *boxes, f"--end={int(seconds * rate)}", "--csv=-", "--json"]
    start, arrivals = time.perf_counter(), dict[int, float]()
    with subprocess.Popen([*command, "--device=cpu"], stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as track:
        for row in track.stdout or []:
            if row[:1].isdigit():
                arrivals[int(row.split(b",")[0])] = time.perf_counter()
    summary = json.loads(row)
    # The frames that wait while the program starts are left out.
    lags = sorted(1e3 * (at - server.sent[number - 1]) for number, at in arrivals.items() if at > arrivals[1] + 1)
    figures = [1e3 * (arrivals[1] - start), median(lags), lags[int(0.99 * len(lags))], lags[-1]]
    return f"| {kind} | {' | '.join(f'{ms:.0f}' for ms in figures)} | {summary['dropped'] / (seconds * rate):.0%} |"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("foveate")
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--rate", type=int, default=30)
    parser.add_argument("--objects", type=int, default=1)
    options = parser.parse_args()
    print("| ms | First result | Median lag | 99th percentile | Most | Dropped |\n|---|---|---|---|---|---|")
    for name in KINDS:
        print(measure(options.foveate, name, options.seconds, options.rate, options.objects), flush=True)
