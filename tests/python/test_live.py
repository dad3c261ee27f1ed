"""`track` on streams that the test serves on 127.0.0.1. It needs ffmpeg, and FOVEATE names the binary."""

import base64
import http.server
import json
import os
import signal
import ssl
import subprocess
import sys
import threading
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).parents[2] / "scripts"))
from live_lag import KINDS, Server, encoded  # noqa: E402

TRACK = [os.environ.get("FOVEATE"), "track", "builtin", "--box=100,100,60,60", "--csv=-", "--json", "--device=cpu"]


def track(source, *flags, **options):
    result = subprocess.run([*TRACK, source, *flags], capture_output=True, timeout=120, **options)
    rows = [row.split(",") for row in result.stdout.decode().splitlines()[1:]]
    return result.returncode, rows, result.stderr.decode()


@pytest.mark.parametrize("kind", KINDS)
def test_a_stream_that_breaks_is_opened_again_and_its_password_is_not_shown(kind):
    server = Server(kind, 1, 30)
    status, rows, log = track(server.url.replace("://", "://me:s3cret%21@") + "?key=t0ken", "--end=45")
    numbers, times = [int(row[0]) for row in rows], [float(row[1]) for row in rows]
    assert status == 0 and numbers[0] == 1 and numbers[-1] >= 45, log
    assert numbers == sorted(set(numbers)) and times[-1] > 1
    assert json.loads(log.splitlines()[-1])["dropped"] == numbers[-1] - len(numbers)
    assert "is opened again" in log and "s3cret" not in log and "t0ken" not in log
    assert kind == "rtsp" or base64.b64encode(b"me:s3cret!").decode() in server.requests[0]


def test_frames_that_come_while_the_program_is_busy_are_dropped_and_a_signal_is_a_good_end():
    server = Server("mjpeg", 2, 200)
    boxes = [f"--box={x},{y},40,40" for x in range(20, 600, 45) for y in range(20, 300, 45)]
    with subprocess.Popen([*TRACK, server.url, *boxes], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        while not (row := process.stdout.readline().split(b",")[0]).isdigit() or int(row) < 300:
            assert row
        process.send_signal(signal.SIGTERM)
        summary = json.loads(process.communicate()[1].splitlines()[-1])
    assert process.returncode == 0 and summary["dropped"] > 0


def test_follow_prints_each_line_of_a_stream_as_it_comes():
    server = Server("mjpeg", 60, 30)
    words = [TRACK[0], "follow", "builtin", server.url, TRACK[3], "--live", "--json"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        lines = [json.loads(process.stdout.readline()) for _ in range(3)]
        process.send_signal(signal.SIGINT)
        summary = json.loads(process.communicate()[1].splitlines()[-1])
    assert all(list(line) == ["frame", "time", "box", "status", "pan", "tilt", "zoom"] for line in lines)
    assert process.returncode == 0 and 3 <= summary["frames"] < 1800


def test_stdin_is_live_unless_it_is_a_file(tmp_path):
    (tmp_path / "clip.ts").write_bytes(data := b"".join(encoded("mpegts", 2, 30)))
    with open(tmp_path / "clip.ts", "rb") as file:
        assert [int(row[0]) for row in track("-", stdin=file)[1]] == list(range(1, 61))
    status, rows, log = track("-", input=data)
    assert status == 0 and (rows[0][0], rows[-1][0]) == ("1", "60"), log


def test_an_rtsp_server_cannot_lead_to_another():
    first, second = Server("rtsp", 1, 30), Server("rtsp", 1, 30)
    first.moved_to = second.url
    status, _, log = track(first.url, "--end=5")
    assert status == 2 and "redirects" in log and second.requests == [], log


def test_rtsps_needs_a_certificate_that_is_trusted(tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    command = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=camera -addext subjectAltName=IP:127.0.0.1"
    flags = ["-addext", "basicConstraints=CA:FALSE", "-keyout", key, "-out", certificate]
    subprocess.run([*command.split(), *flags], check=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    url = Server("rtsp", 1, 30, tls).url.replace("rtsp", "rtsps")
    status, _, log = track(url, "--end=5")
    assert status == 2 and "certificate" in log, log
    status, rows, log = track(url, "--end=5", env={**os.environ, "SSL_CERT_FILE": str(certificate)})
    assert status == 0 and rows[0][0] == "1", log


def test_no_address_is_opened_but_the_given_one():
    asked, clip = [], b"".join(encoded("mpegts", 1, 30))

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            playlist = f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{home}/clip.ts\n#EXT-X-ENDLIST\n".encode()
            body = clip if self.path == "/clip.ts" else playlist
            self.send_response(302 if self.path == "/moved" else 200)
            self.send_header("Location", f"{home}/clip.ts")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        home = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        assert [track(f"{home}/{name}")[0] for name in ("moved", "list.m3u8")] == [2, 2]
        assert asked == ["/moved", "/list.m3u8"]
        # A file with a length waits for its reader, and ends.
        assert len(track(f"{home}/clip.ts")[1]) == 30
        server.shutdown()
    for scheme in ("http", "rtsp", "gopher"):
        status, _, log = track(home.replace("http://", f"{scheme}://me:s3cret@"))
        assert status == 2 and "***@127.0.0.1" in log and "s3cret" not in log, log
