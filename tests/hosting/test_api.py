"""Pages, rate limits, retries and redirects, against servers on loopback."""

import threading

import pytest
from httpx import Response

from hosting import api
from hosting.api import Api
from hosting.model import SiteError
from tests.hosting.mock_site import HANG_UP, in_turn

TOKEN = "the-token-1234567890"
OK = Response(200, json=[1])
NOON = {"Date": "Thu, 01 Jan 2026 12:00:00 GMT"}
SPENT = {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": "1767268890", **NOON}


class Waits(list):
    """In the place of the event that ends a wait. It notes the seconds, and takes none."""

    def wait(self, seconds):
        self.append(seconds)


def client(site, cancel=None):
    return Api(site.url, TOKEN, Waits() if cancel is None else cancel, {})


def everything(site):
    return list(client(site).listed("/things", list[int], {"state": "open"}, list))


def test_pages_are_followed_on_the_site_whatever_host_a_link_names(serve):
    other = serve(in_turn(OK))
    link = {"Link": f'<{other.url}/x?page=9>; rel="last", <{other.url}/x?after=a%3D>; rel="next"'}
    site = serve(in_turn(Response(200, json=[1, 2], headers=link), Response(200, json=[3])))
    assert everything(site) == [1, 2, 3]
    assert site.requests[1].target == "/things?state=open&after=a%3D"
    assert other.requests == []


@pytest.mark.parametrize("pages", [[[1, 2, 3, 4, 5]], [[1, 2], [3, 4], [5]], [[], [3, 4], [5]]])
def test_pages_are_followed_by_the_total_where_there_is_no_link(serve, pages):
    def answer(request):
        page = pages[int(request.query.get("page", 1)) - 1]
        return Response(200, json=page, headers={"X-Total-Count": "5"})

    assert everything(serve(answer)) == [item for page in pages for item in page]


def test_pages_without_end_are_refused(serve, monkeypatch):
    monkeypatch.setattr(api, "_MOST_PAGES", 3)
    with pytest.raises(SiteError, match="more than 3 pages"):
        everything(serve(in_turn(Response(200, json=[1], headers={"X-Total-Count": "99"}))))


def test_a_redirect_is_followed_only_on_the_site(serve):
    other = serve(in_turn(OK))
    site = serve(in_turn(Response(307, headers={"Location": "/renamed"}), OK))
    assert client(site).send("POST", "/things", list[int], {"a": 1}) == [1]
    arrived = site.requests[1]
    assert (arrived.path, arrived.body) == ("/renamed", {"a": 1})
    assert arrived.headers["Authorization"] == f"Bearer {TOKEN}"
    site.answer = in_turn(Response(301, headers={"Location": f"{other.url}/things"}))
    with pytest.raises(SiteError, match=f"redirects to {other.url}"):
        everything(site)
    assert other.requests == []
    site.answer = in_turn(Response(302, headers={"Location": "/things"}))
    with pytest.raises(SiteError, match="in a circle"):
        everything(site)


def test_the_end_of_a_log_is_fetched_from_another_host_without_the_token(serve):
    other = serve(in_turn(Response(200, content=b"x" * 600_000 + b"\xff the end")))
    site = serve(in_turn(Response(302, headers={"Location": f"{other.url}/log?sig=1"})))
    log = client(site).tail("/logs")
    assert log.endswith("x\ufffd the end") and len(log) == 256 * 1024
    assert TOKEN in repr(site.requests[0].headers.raw)
    assert TOKEN not in repr(other.requests[0].headers.raw)


@pytest.mark.parametrize(
    ("limit", "seconds"),
    [
        (Response(429, headers={"Retry-After": "7"}), 7),
        (Response(403, headers={"Retry-After": "Thu, 01 Jan 2026 12:00:30 GMT", **NOON}), 30),
        (Response(403, headers=SPENT), 90),
        (Response(403, json={"message": "You have exceeded a secondary rate limit."}), 60),
        (Response(429, headers={"Retry-After": "soon"}), 60),
    ],
)
def test_a_rate_limit_is_sat_out(serve, limit, seconds):
    waits = Waits()
    assert client(serve(in_turn(limit, OK)), waits).send("POST", "/things", list[int]) == [1]
    assert waits == [seconds]


@pytest.mark.parametrize(("seconds", "requests"), [("3600", 1), ("1", 6)])
def test_a_limit_that_is_long_or_comes_back_ends_the_request(serve, seconds, requests):
    site = serve(in_turn(Response(429, headers={"Retry-After": seconds})))
    with pytest.raises(SiteError, match=r"rate limit .* Try again in \d+ min"):
        everything(site)
    assert len(site.requests) == requests


def test_a_run_that_is_cancelled_does_not_wait(serve):
    site, cancel = serve(in_turn(Response(429), OK)), threading.Event()
    cancel.set()
    with pytest.raises(SiteError, match="rate limit"):
        client(site, cancel).get("/things", list[int])


@pytest.mark.parametrize(
    "failure", [HANG_UP, Response(502), Response(303, headers={"Location": "/1"})]
)
def test_a_post_that_may_have_arrived_is_not_sent_again(serve, failure):
    site = serve(in_turn(failure, OK))
    with pytest.raises(SiteError):
        client(site).send("POST", "/things", list[int])
    assert len(site.requests) == 1
    site.answer = in_turn(failure, failure, OK)
    assert everything(site) == [1]


def test_a_post_is_not_sent_again_after_a_timeout(serve, monkeypatch):
    monkeypatch.setattr(api, "TIMEOUT_SECONDS", 0.3)
    arrived, is_over = threading.Event(), threading.Event()

    def answer_late(request):
        arrived.set()
        is_over.wait(30)
        return OK

    site = serve(answer_late)
    with pytest.raises(SiteError, match="timed out") as failure:
        client(site).send("POST", "/things", list[int])
    is_over.set()
    assert arrived.wait(30) and len(site.requests) == 1 and failure.value.status is None


@pytest.mark.parametrize(
    ("reply", "said", "requests"),
    [
        (Response(503, text="<html>"), "503 to GET /things: Service Unavailable", 3),
        (Response(403, json={"message": f"Bad\n{TOKEN}"}), r"403 .*: Bad \[secret\]", 1),
        (Response(422, json={"message": "No.", "errors": ["Too long"]}), "No. Too long", 1),
        (
            Response(422, json={"message": "No", "errors": [{"field": "base", "code": "invalid"}]}),
            "base: invalid",
            1,
        ),
        (Response(200, text=f"<html>{TOKEN}"), "cannot read .* Check hosting.kind", 1),
    ],
)
def test_a_failure_gives_its_cause_and_never_the_token(serve, reply, said, requests):
    site = serve(in_turn(reply))
    with pytest.raises(SiteError, match=said) as failure:
        everything(site)
    assert TOKEN not in str(failure.value) and len(site.requests) == requests
