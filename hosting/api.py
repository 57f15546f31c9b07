"""Requests to a site's JSON API: its pages, its rate limits, and where its token may go."""

import contextlib
import re
import ssl
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from email.utils import parsedate_to_datetime
from functools import cache
from typing import Any, NamedTuple, TypeVar

import httpx
import truststore
from pydantic import TypeAdapter, ValidationError

from hosting.address import origin_of
from hosting.model import SiteError
from workspace import text
from workspace.version import VERSION

TIMEOUT_SECONDS = 30.0
RETRY_PAUSES = (1.0, 3.0)  # before a request that is safe to repeat is sent again
LONGEST_WAIT_SECONDS = 15 * 60  # for a rate limit

_UNNAMED_WAIT_SECONDS = 60
_MOST_WAITS, _MOST_REDIRECTS, _MOST_PAGES = 5, 5, 1000
_TAIL_BYTES = 256 * 1024
_JSON_BYTES = 64 * 1024 * 1024

Shape = TypeVar("Shape")
Item = TypeVar("Item")
Query = Mapping[str, str | int]


class Answer(NamedTuple):
    status: int
    headers: httpx.Headers
    content: bytes
    next_page: Query | None = None


class Api:
    """A path is relative to `url`. Only that origin ever gets the token."""

    def __init__(
        self, url: str, token: str, cancel: threading.Event, headers: Mapping[str, str]
    ) -> None:
        self._url, self._origin, self._token, self._cancel = url, origin_of(url), token, cancel
        self._client = httpx.Client(
            headers={"User-Agent": f"repo-harness/{VERSION}", **headers},
            timeout=TIMEOUT_SECONDS,
            verify=truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT),  # A company's CA, as git has it.
        )

    def get(self, path: str, shape: type[Shape], query: Query | None = None) -> Shape:
        return self._parsed("GET", path, shape, self._ask("GET", path, query))

    def listed(
        self,
        path: str,
        shape: type[Shape],
        query: Query,
        items_of: Callable[[Shape], Sequence[Item]],
    ) -> Iterator[Item]:
        """The items of every page.

        Only the query of a `Link` is used: a site behind a proxy may misname its own host.
        """
        longest = 1
        for number in range(1, _MOST_PAGES + 1):
            answer = self._ask("GET", path, query)
            items = items_of(self._parsed("GET", path, shape, answer))
            yield from items
            # Gitea 1.25 gives some lists only a total, and may shorten a page or hide its items.
            longest, total = max(longest, len(items)), answer.headers.get("X-Total-Count", "")
            has_more = total.isdecimal() and number * longest < int(total)
            by_number = {"page": number + 1} if has_more else {}
            following = {**query, **(answer.next_page or by_number)}
            if following == query:
                return
            query = following
        raise SiteError(f"{self._origin} gives more than {_MOST_PAGES} pages for {path}.")

    def send(self, method: str, path: str, shape: type[Shape], body: object = None) -> Shape:
        """A POST that may have arrived is never sent again."""
        return self._parsed(method, path, shape, self._ask(method, path, None, body))

    def delete(self, path: str) -> None:
        self._ask("DELETE", path, None)

    def tail(self, path: str) -> str:
        """The end of a text of any length."""
        return self._ask("GET", path, None, kept=_TAIL_BYTES).content.decode(errors="replace")

    def _parsed(self, method: str, path: str, shape: type[Shape], answer: Answer) -> Shape:
        try:
            parsed: Shape = _adapter(shape).validate_json(answer.content)  # type: ignore[arg-type]
        except ValidationError as error:
            problem = error.errors()[0]
            where = ".".join(map(str, problem["loc"]))
            raise SiteError(
                f"{self._origin} gave an answer to {method} {path} that harness cannot read "
                f"({f'{where}: ' * bool(where)}{problem['msg']}). "
                "Check hosting.kind and hosting.url."
            ) from None  # Its own text would quote the answer.
        return parsed

    def _ask(
        self,
        method: str,
        path: str,
        query: Query | None,
        body: object = None,
        kept: int = _JSON_BYTES,
    ) -> Answer:
        pauses, waits = list(RETRY_PAUSES if method != "POST" else ()), 0
        while True:
            try:
                answer = self._follow(method, httpx.URL(self._url + path, params=query), body, kept)
            except (httpx.HTTPError, httpx.InvalidURL) as error:
                cause = self._fit_to_show(str(error) or type(error).__name__)
                failure = SiteError(f"Cannot reach {self._origin}: {cause}.")
            else:
                if answer.status < 300:
                    return answer
                wait = seconds_to_wait(answer, time.time())
                if wait is not None:
                    waits += 1
                    self._sit_out(wait, waits)
                    continue
                failure = self._refusal(method, path, answer)
            if not pauses or (failure.status or 500) < 500 or self._cancel.wait(pauses.pop(0)):
                raise failure

    def _follow(self, method: str, url: httpx.URL, body: object, kept: int) -> Answer:
        """A log lies on another host, and is fetched from there without the token."""
        for _ in range(_MOST_REDIRECTS):
            is_site = origin_of(str(url)) == self._origin
            if not is_site and kept != _TAIL_BYTES:
                raise SiteError(
                    f"{self._origin} redirects to {origin_of(str(url))}, which is not given the "
                    "token. If the site has moved, correct the remote's URL and hosting.url.",
                    httpx.codes.MISDIRECTED_REQUEST,
                )
            headers = {"Authorization": f"Bearer {self._token}"} if is_site else {}
            with self._client.stream(method, url, headers=headers, json=body) as response:
                if not response.has_redirect_location:
                    return _read(response, kept)
                if method == "POST" and response.status_code in (302, 303):  # It may be done.
                    return _read(response, kept)
                url = url.join(response.headers["Location"])
        raise httpx.TooManyRedirects("it redirects in a circle")

    def _sit_out(self, seconds: float, count: int) -> None:
        if seconds > LONGEST_WAIT_SECONDS or count > _MOST_WAITS or self._cancel.wait(seconds):
            raise SiteError(
                f"The token has reached the rate limit of {self._origin}. "
                f"Try again in {max(1, round(seconds / 60))} min.",
                httpx.codes.TOO_MANY_REQUESTS,
            )

    def _refusal(self, method: str, path: str, answer: Answer) -> SiteError:
        said = httpx.codes.get_reason_phrase(answer.status)
        with contextlib.suppress(ValueError, LookupError, TypeError):
            document = _adapter(dict).validate_json(answer.content)
            details = map(_detail, document.get("errors") or ())
            said = " ".join(filter(None, [document["message"], *details]))
        said = self._fit_to_show(said)
        return SiteError(
            f"{self._origin} answered {answer.status} to {method} {path}: {said}.", answer.status
        )

    def _fit_to_show(self, words: str) -> str:
        return text.one_line(words.replace(self._token, "[secret]")).rstrip(".")


def _detail(error: object) -> str:
    """GitHub gives a sentence, or an object with one, or only a field and a code."""
    if not isinstance(error, dict):
        return str(error)
    return str(error.get("message") or f"({error.get('field')}: {error.get('code')})")


@cache
def _adapter(shape: type) -> TypeAdapter[Any]:
    return TypeAdapter(shape)


def _read(response: httpx.Response, kept: int) -> Answer:
    content = bytearray()
    for chunk in response.iter_bytes():
        content += chunk
        del content[:-kept]
    link = response.links.get("next", {}).get("url")
    next_page = dict(httpx.URL(link).params) if link else None
    return Answer(response.status_code, response.headers, bytes(content), next_page)


def seconds_to_wait(answer: Answer, now: float) -> float | None:
    """None unless the request was turned away by a rate limit, and so is safe to send again."""
    headers = answer.headers
    is_spent = headers.get("X-RateLimit-Remaining") == "0"
    # GitHub's secondary limit may show in nothing but its message.
    says_so = re.search(rb"(?i)rate limit", answer.content[:500])
    is_limit = is_spent or says_so or "Retry-After" in headers
    if not (answer.status == 429 or (answer.status == 403 and is_limit)):
        return None
    with contextlib.suppress(KeyError, ValueError):
        now = parsedate_to_datetime(headers["Date"]).timestamp()  # Our clock may be wrong.
    with contextlib.suppress(KeyError, ValueError):
        after = headers["Retry-After"]
        if after.isdecimal():
            return int(after)
        return max(1, parsedate_to_datetime(after).timestamp() - now)
    reset = headers.get("X-RateLimit-Reset", "")
    return max(1, int(reset) - now) if is_spent and reset.isdecimal() else _UNNAMED_WAIT_SECONDS
