"""A server on loopback whose answers a test decides, and which keeps what it was asked."""

import contextlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

import httpx

HANG_UP = object()  # in the place of a reply: the connection is closed with none


class Request(NamedTuple):
    method: str
    target: str  # the path with its query, as it was sent
    headers: httpx.Headers
    content: bytes

    @property
    def path(self):
        return self.target.partition("?")[0]

    @property
    def query(self):
        return dict(httpx.URL(self.target).params)

    @property
    def body(self):
        return json.loads(self.content) if self.content else None


class MockSite(ThreadingHTTPServer):
    """`answer` takes a `Request`, and returns an `httpx.Response` or `HANG_UP`."""

    def __init__(self, answer):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.answer, self.requests, self.failures = answer, [], []
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
        if self.failures:  # harness may have taken it for the site's, and gone on.
            raise self.failures[0]


class _Handler(BaseHTTPRequestHandler):
    def _serve(self):
        content = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(self.command, self.path, httpx.Headers(self.headers.items()), content)
        self.server.requests.append(request)
        try:
            reply = self.server.answer(request)
        except Exception as error:
            self.server.failures.append(error)
            reply = httpx.Response(418, json={"message": repr(error)})
        if reply is HANG_UP:
            return
        with contextlib.suppress(ConnectionError):  # harness has stopped waiting.
            self.send_response_only(reply.status_code)
            for name, value in reply.headers.items():
                if name not in ("content-length", "transfer-encoding", "connection"):
                    self.send_header(name, value)
            self.send_header("Content-Length", str(len(reply.content)))
            self.end_headers()
            self.wfile.write(reply.content)

    do_GET = do_POST = do_PATCH = do_DELETE = _serve  # noqa: N815

    def log_message(self, *_):
        pass


def in_turn(*replies):
    """An `answer` that gives these in order, and then the last for ever."""
    left = list(replies)
    return lambda request: left.pop(0) if len(left) > 1 else left[0]


def passed_on(client, request, target=None):
    """What another server answers to the request."""
    kept = ("authorization", "content-type", "accept")
    headers = {name: value for name, value in request.headers.items() if name in kept}
    headers["accept-encoding"] = "identity"
    where = target or request.target
    return client.request(request.method, where, headers=headers, content=request.content)
