"""A server that records its requests, and answers them as a test says: rightly, late or badly."""

import hashlib
import http.server
import re
import socket
import struct
import threading
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit

from servers import LoopbackServer, UnixConnection


class Request(NamedTuple):
    target: str
    headers: dict  # by their names in lower case
    port: int  # the client's, which tells connections apart

    @property
    def path(self):
        return unquote(urlsplit(self.target).path)

    @property
    def query(self):
        return dict(parse_qsl(urlsplit(self.target).query))


class Answer(NamedTuple):
    status: int
    headers: dict = {}  # noqa: RUF012
    body: bytes = b""
    fault: str = ""  # "reset" or "stall" before it, or "short" or "stall in body" halfway


def passing_to(path):
    """Answers as the server on that Unix socket does."""

    def answer(request):
        connection = UnixConnection.to(path)
        connection.request("GET", request.target, headers=request.headers)
        response = connection.getresponse()
        body = response.read()
        connection.close()
        left_out = ("content-length", "transfer-encoding", "connection")
        headers = {k.lower(): v for k, v in response.getheaders() if k.lower() not in left_out}
        return Answer(response.status, headers, body)

    return answer


def part_of(content, request):
    """Answers a request for an object."""
    if content is None:
        return Answer(404)
    etag = {"etag": f'"{hashlib.sha1(content).hexdigest()}"'}
    if request.headers.get("if-none-match") == etag["etag"]:
        return Answer(304, etag)
    first, last = map(int, re.fullmatch(r"bytes=(\d+)-(\d+)", request.headers["range"]).groups())
    if not (body := content[first : last + 1]):
        return Answer(416)
    extent = f"bytes {first}-{first + len(body) - 1}/{len(content)}"
    return Answer(206, {**etag, "content-range": extent}, body)


class _Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        self.rfile.read(int(self.headers.get("content-length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Request(self.path, headers, self.client_address[1])
        self.server.requests.append(request)
        answer = self.server.answer(request)
        if answer.fault not in ("reset", "stall"):
            self.send_response(answer.status)
            for name, value in {"content-length": len(answer.body), **answer.headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(answer.body[: len(answer.body) // 2] if answer.fault else answer.body)
        if answer.fault.startswith("stall"):
            self.connection.recv(1)
            self.server.was_hung_up_on.set()
        if answer.fault == "reset":
            self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            socket.close(self.connection.detach())
        self.close_connection |= bool(answer.fault)

    def do_POST(self):
        self.do_GET()

    def log_message(self, *_):
        pass


class Proxy(LoopbackServer):
    """`answer` takes a Request and gives an Answer. By default it serves `files`, by path."""

    def __init__(self, answer=None, port=0):
        self.files, self.requests, self.was_hung_up_on = {}, [], threading.Event()
        self.answer = self.rightly = answer or self._from_files
        super().__init__(_Handler, port)

    def _from_files(self, request):
        return part_of(self.files.get(request.path[1:]), request)
