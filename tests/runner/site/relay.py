"""A proxy in front of a test's own Gitea. It notes the requests to the API, and can fail them."""

import httpx

from tests.hosting.mock_site import MockSite


class Relay(MockSite):
    """`refuses` and `loses_answer_to` are asked with each request to the API, as "POST /pulls"."""

    def __init__(self, site_url):
        self.calls = []
        self.refuses = self.loses_answer_to = lambda call: False
        self._client = httpx.Client(base_url=site_url, timeout=120, trust_env=False)
        super().__init__(self._answer)

    def server_close(self):
        super().server_close()
        self._client.close()

    def _answer(self, request):
        if not request.path.startswith("/api/"):
            return self._passed_on(request)  # It is git's.
        call = f"{request.method} /{'/'.join(request.path.split('/')[6:])}"
        self.calls.append(call)
        failure = httpx.Response(502, json={"message": "The site is down"})
        answer = failure if self.refuses(call) else self._passed_on(request)
        return failure if self.loses_answer_to(call) else answer

    def _passed_on(self, request):
        headers = {**request.headers, "accept-encoding": "identity"}
        del headers["host"]
        sent = {"headers": headers, "content": request.content}
        return self._client.request(request.method, request.target, **sent)
