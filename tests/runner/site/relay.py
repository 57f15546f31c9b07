"""A proxy on loopback in front of a test's own site. It notes the API's requests, and can fail."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx

_OF_ONE_HOP = ("host", "connection", "content-length", "transfer-encoding", "content-encoding")


class Relay:
    """`refuses` and `loses_answer_to` are asked with each request to the API, as "POST /pulls"."""

    def __init__(self, site_url):
        self.requests = []
        self.refuses = self.loses_answer_to = lambda request: False
        self._client = httpx.Client(base_url=site_url, timeout=120, trust_env=False)
        methods = ("do_GET", "do_POST", "do_PATCH", "do_DELETE")
        members = dict.fromkeys(methods, lambda handler: self._pass_on(handler))
        members["log_message"] = lambda *_: None
        handler = type("Handler", (BaseHTTPRequestHandler,), members)
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()
        self._client.close()

    def _pass_on(self, handler):
        content = handler.rfile.read(int(handler.headers.get("Content-Length", 0)))
        is_api, path = handler.path.startswith("/api/"), handler.path.partition("?")[0]
        request = f"{handler.command} /{'/'.join(path.split('/')[6:])}"
        self.requests += [request] * is_api
        answer = failure = httpx.Response(502, json={"message": "The site is down"})
        if not (is_api and self.refuses(request)):
            headers = [(k, v) for k, v in handler.headers.items() if k.lower() != "host"]
            sent = {"headers": headers, "content": content}
            answer = self._client.request(handler.command, handler.path, **sent)
        if is_api and self.loses_answer_to(request):
            answer = failure
        handler.send_response_only(answer.status_code)
        for name, value in answer.headers.items():
            if name not in _OF_ONE_HOP:
                handler.send_header(name, value)
        handler.send_header("Content-Length", str(len(answer.content)))
        handler.end_headers()
        handler.wfile.write(answer.content)
