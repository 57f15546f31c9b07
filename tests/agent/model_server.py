"""A loopback server that speaks the streaming APIs of Anthropic and OpenAI."""

import contextlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class Stream(NamedTuple):
    """A reply. A piece is text, or a function that the server calls at that point."""

    pieces: tuple = ("Hello", " there")
    ending: str = "done"  # or: limit, stops (no last event), breaks (mid-chunk), overloaded
    stop_reason: str | None = None  # sent as it is, with the ending "own"


class Failure(NamedTuple):
    status: int
    message: str = "no"
    retry_after: str = "0"


class Received(NamedTuple):
    path: str
    headers: dict
    body: dict


def _anthropic_events(reply):
    usage = {"input_tokens": 11, "output_tokens": 0}
    message = {"id": "m", "type": "message", "role": "assistant", "content": [], "usage": usage}
    yield {"type": "message_start", "message": message}
    yield {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}}
    for text in _texts(reply):
        delta = {"type": "text_delta", "text": text}
        yield {"type": "content_block_delta", "index": 0, "delta": delta}
    if reason := {"done": "end_turn", "limit": "max_tokens"}.get(reply.ending, reply.stop_reason):
        yield {"type": "content_block_stop", "index": 0}
        delta = {"stop_reason": reason}
        yield {"type": "message_delta", "delta": delta, "usage": {"output_tokens": 7}}
        yield {"type": "message_stop"}


def _openai_events(reply):
    for text in _texts(reply):
        yield {"choices": [{"index": 0, "delta": {"role": "assistant", "content": text}}]}
    if reason := {"done": "stop", "limit": "length"}.get(reply.ending, reply.stop_reason):
        yield {"choices": [{"index": 0, "delta": {}, "finish_reason": reason}]}
        yield {"choices": [], "usage": {"prompt_tokens": 11, "completion_tokens": 7}}


def _texts(reply):
    for piece in reply.pieces:
        if callable(piece):
            piece()
        else:
            yield piece


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        headers = {name.lower(): value for name, value in self.headers.items()}
        self.server.received.append(Received(self.path, headers, body))
        replies = self.server.replies
        reply = replies.pop(0) if len(replies) > 1 else replies[0]
        with contextlib.suppress(ConnectionError):
            (self._fail if isinstance(reply, Failure) else self._stream)(reply)

    def _begin(self, status, headers):
        self.send_response(status)
        for name, value in {**headers, "transfer-encoding": "chunked"}.items():
            self.send_header(name, value)
        self.send_header("connection", "close")  # or a client races the close with a new request
        self.end_headers()

    def _chunk(self, text):
        self.wfile.write(b"%x\r\n%s\r\n" % (len(text.encode()), text.encode()))

    def _fail(self, reply):
        headers = {"content-type": "application/json", "retry-after": reply.retry_after}
        self._begin(reply.status, headers)
        self._chunk(json.dumps({"error": {"message": reply.message}}))
        self._chunk("")

    def _event(self, event):
        name = f"event: {event['type']}\n" if "type" in event else ""
        self._chunk(f"{name}data: {json.dumps(event)}\n\n")

    def _stream(self, reply):
        self._begin(200, {"content-type": "text/event-stream"})
        for event in (_anthropic_events if "/messages" in self.path else _openai_events)(reply):
            self._event(event)
        if reply.ending == "overloaded":
            error = {"type": "overloaded_error", "message": "Overloaded"}
            self._event({"type": "error", "error": error})
        if reply.ending != "breaks":
            self._chunk("")

    def log_message(self, *_):
        pass


class ModelServer(ThreadingHTTPServer):
    """Gives `replies` in turn, and the last one from then on."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.replies, self.received = [Stream()], []
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()
