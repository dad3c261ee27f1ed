"""Downloads through a proxy that has its own certificate authority. FOVEATE names the binary."""

import os
import socketserver
import ssl
import subprocess
import threading


class Proxy(socketserver.StreamRequestHandler):
    """Answers every HTTPS request itself, as a company's proxy would, and connects to nothing."""

    def handle(self):
        while self.rfile.readline().strip():
            pass
        self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
        try:
            with self.server.context.wrap_socket(self.connection, server_side=True) as tunnel:
                tunnel.recv(4096)
                tunnel.sendall(b"HTTP/1.1 418 Teapot\r\nContent-Length: 0\r\n\r\n")
        except OSError:
            pass


def test_the_platforms_roots_are_trusted(tmp_path):
    def certificate(name, *options):
        files = ["-keyout", f"{name}.key", "-out", f"{name}.pem", "-subj", f"/CN={name}"]
        request = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", *files, *options]
        subprocess.run(request, cwd=tmp_path, check=True, capture_output=True)

    certificate("authority")
    certificate("stranger")
    hosts = "subjectAltName=DNS:storage.googleapis.com,DNS:*.s3.amazonaws.com"
    signer = ["-CA", "authority.pem", "-CAkey", "authority.key"]
    certificate("proxy", *signer, "-addext", hosts, "-addext", "basicConstraints=CA:FALSE")

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Proxy) as server:
        server.context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        server.context.load_cert_chain(tmp_path / "proxy.pem", tmp_path / "proxy.key")
        threading.Thread(target=server.serve_forever, daemon=True).start()

        def log(root):
            env = {
                "HOME": str(tmp_path),
                "HTTPS_PROXY": f"http://127.0.0.1:{server.server_address[1]}",
                "SSL_CERT_FILE": str(tmp_path / f"{root}.pem"),
            }
            train = [os.environ["FOVEATE"], "--device=cpu", "train", "mnist"]
            return subprocess.run(train, cwd=tmp_path, env=env, capture_output=True, text=True).stderr

        trusting, distrusting = log("authority"), log("stranger")
        server.shutdown()
    assert "status: 418" in trusting
    assert "status: 418" not in distrusting and "UnknownIssuer" in distrusting
