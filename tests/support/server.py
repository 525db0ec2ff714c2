"""A web server on loopback, whose answers a test chooses."""

import hashlib
import socket
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from support import official


def checksum(content):
    return f"sha256:{hashlib.sha256(content).hexdigest()}"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        name = self.path.partition("?")[0].lstrip("/")
        self.server.requests.append((name, self.headers.get("Authorization")))
        self.server.ranges.append(self.headers.get("Range"))
        answer = self.server.answers.get(name, 404)
        if isinstance(answer, list):
            answer = answer.pop(0)
        if callable(answer):
            answer(self)
        elif isinstance(answer, int):
            self.reply(answer, b"")
        else:
            self.reply(200, answer)

    def reply(self, status, body, length=None, **headers):
        self.send_response(status)
        for name, value in {"Content-Length": length or len(body), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)
        self.wfile.flush()

    def log_message(self, *_):
        pass


def ranged(content, stop_after=None, etag=None, if_range=True, total=None, most=None, **extra):
    """An answer that honours Range, and breaks off after `stop_after` bytes.

    For a range, it gives `most` bytes at a time, and `total` as the file's length.
    """

    def answer(handler):
        start = int(handler.headers.get("Range", "bytes=0-")[6:-1])
        if if_range and handler.headers.get("If-Range", etag) != etag:
            start = 0
        if start >= len(content):
            return handler.reply(416, b"")
        headers, rest = extra | ({"ETag": etag} if etag else {}), content[start:]
        if start:
            rest = rest[:most]
            last = start + len(rest) - 1
            headers["Content-Range"] = f"bytes {start}-{last}/{total or len(content)}"
        return handler.reply(206 if start else 200, rest[:stop_after], len(rest), **headers)

    return answer


@contextmanager
def serving(answers):
    """An answer is bytes, a status, a function of the handler, or a list of these in turn."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.answers, server.requests, server.ranges = answers, [], []
        server.host = f"127.0.0.1:{server.server_port}"
        server.url = f"http://{server.host}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


@contextmanager
def refusing():
    """The address of a port that we hold but do not listen on."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


def sources(url, downloads):
    """The config's `data`, with every download pointed at `url`."""
    data = {}
    for dataset, files in downloads.items():
        entries = {
            name: {"url": f"{url}/{name}", "checksum": checksum(c)} for name, c in files.items()
        }
        for half, entry in enumerate(entries.values() if dataset == "mind" else ()):
            members = {name: checksum(c) for name, c in official.mind_members(half).items()}
            entry.update(checksum=None, members=members)
        data[dataset] = {"files": entries}
    return data
