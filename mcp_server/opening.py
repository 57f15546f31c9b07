"""Stdin and stdout, with a connection's opening requests answered while the SDK still loads.

A thread answers a request only with what the SDK once replied to that same request. The SDK then
gets the handshake and every unanswered line, so it is in the state that it would be in anyway. Its
reply to the handshake is held back. Other opening requests leave no state, so it is spared them.
"""

import json
import os
import queue
import threading
from typing import Any

from mcp_server.reply_cache import ReplyCache

_HANDSHAKE = "initialize"
_METHODS = (
    _HANDSHAKE,
    "server/discover",
    "ping",
    "tools/list",
    "prompts/list",
    "resources/list",
    "resources/templates/list",
)
_CLIENT_INFO = "io.modelcontextprotocol/clientInfo"
_OPENING_LINES = 20
_MAX_LINE_BYTES = 16 * 1024


class Opening:
    """`readline`, `write` and `flush` make it the text files of the SDK's stdio transport."""

    def __init__(self, cache: ReplyCache | None) -> None:
        self.stop_wanted = threading.Event()
        self.greeted = threading.Event()  # a client has had its answer from the cache
        self.client_name: str | None = None
        self._cache = cache
        self._input, self._output = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        # As the SDK does, keep child processes and stray prints off the connection.
        with open(os.devnull, "rb") as nothing:
            os.dup2(nothing.fileno(), 0)
        os.dup2(2, 1)
        self._lock = threading.Lock()
        self._is_early = True
        self._read_early: queue.SimpleQueue[bytes | None] | None = None
        self._lines_left = _OPENING_LINES
        self._first_request = ""
        # By id, the requests that the SDK has yet to answer: their key, and whether we have.
        self._awaited: dict[object, tuple[str, bool]] = {}

    def start(self) -> None:
        if self._cache:
            self._read_early = queue.SimpleQueue()
            threading.Thread(target=self._answer, args=[self._read_early], daemon=True).start()

    def keep_nothing(self) -> None:
        with self._lock:
            self._cache = None

    def _answer(self, for_the_sdk: "queue.SimpleQueue[bytes | None]") -> None:
        try:
            while self._is_early and self._lines_left:
                line = self._input.readline()
                if not line:
                    break
                passed_on = self._receive(line)
                if passed_on is not None:
                    for_the_sdk.put(passed_on)
        except OSError:
            pass  # The client is gone, as the SDK will find.
        finally:
            for_the_sdk.put(None)

    def readline(self) -> str:
        self._is_early = False
        line = self._read_early.get() if self._read_early else None
        while line is None:
            self._read_early = None
            line = self._receive(self._input.readline())
        return line.decode(errors="replace")

    def _receive(self, line: bytes) -> bytes | None:
        """The line for the SDK, if any. A handshake that is answered here gets an id of our own."""
        with self._lock:
            if not (self._lines_left and self._cache):
                return line
            self._lines_left -= 1
            message = _parse(line)
            if message and "id" not in message:
                return line
            key = message and _key(message)
            is_first = not self._first_request
            if not message or (key is None if is_first else message["method"] == _HANDSHAKE):
                self._lines_left = 0  # From here on, the SDK's state is not known.
            if not (message and key and self._lines_left):
                return line
            self._first_request = self._first_request or key
            key = key if is_first else self._first_request + key
            may_answer = self._is_early and (is_first or self.greeted.is_set())
            result = self._cache.get(key) if may_answer else None
            if result is None:
                self._awaited[message["id"]] = key, False
                return line
            if is_first:
                name = _client_info(message.get("params") or {}).get("name")
                self.client_name = name if isinstance(name, str) else None
                self.greeted.set()
            reply = {"jsonrpc": "2.0", "id": message["id"], "result": result}
            self._send(json.dumps(reply, separators=(",", ":"), ensure_ascii=False) + "\n")
            if not is_first:
                return None
            own_id = os.urandom(8).hex()
            self._awaited[own_id] = key, True
            return json.dumps(message | {"id": own_id}).encode() + b"\n"

    def write(self, line: str) -> None:
        with self._lock:
            message = json.loads(line) if self._awaited else {}
            if "method" not in message and message.get("id") in self._awaited:
                key, is_answered = self._awaited.pop(message["id"])
                if self._cache:  # First, as some clients end us once they have the tools.
                    self._cache.put(key, message.get("result"))
                if is_answered:
                    return
            self._send(line)

    def flush(self) -> None:
        """`write` has."""

    def _send(self, line: str) -> None:
        self._output.write(line.encode())
        self._output.flush()


def _parse(line: bytes) -> dict[str, Any] | None:
    """A request or notification that the SDK is sure to read in the same way, else None."""
    try:
        message = json.loads(line.decode()) if len(line) <= _MAX_LINE_BYTES else None
        json.dumps(message, ensure_ascii=False, allow_nan=False).encode()
    except (ValueError, RecursionError):
        return None
    is_plain = (
        isinstance(message, dict)
        and message.keys() <= {"jsonrpc", "id", "method", "params"}
        and message.get("jsonrpc") == "2.0"
        and isinstance(message.get("method"), str)
        and isinstance(message.get("params", {}), dict)
        and type(message.get("id", 0)) in (int, str)
    )
    return message if is_plain else None


def _key(request: dict[str, Any]) -> str | None:
    """All of an opening request that its reply can depend on. None for any other request."""
    if request["method"] not in _METHODS:
        return None
    params = json.loads(json.dumps(request.get("params", {})))
    # So that a client's update, or its count of requests, does not empty the cache.
    for holder, name in ((_client_info(params), "version"), (params.get("_meta"), "progressToken")):
        if isinstance(holder, dict) and name in holder:
            holder[name] = type(holder[name]).__name__
    return json.dumps([request["method"], params], sort_keys=True)


def _client_info(params: dict[str, Any]) -> dict[str, Any]:
    meta = params.get("_meta")
    info = params.get("clientInfo") or (isinstance(meta, dict) and meta.get(_CLIENT_INFO))
    return info if isinstance(info, dict) else {}
