"""Where a repo is hosted, as its remote's URL and the config tell."""

import os
import re
from typing import NamedTuple
from urllib.parse import SplitResult, unquote, urlsplit

from workspace.errors import HarnessError

_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_SCP_FORM = re.compile(r"(?:[^/@]+@)?(\[[\da-fA-F:]+\]|[^/:\\]{2,}):(?!//)(.*)")
_GITHUB_HOSTS = ("github.com", "www.github.com", "ssh.github.com")  # The last has SSH on port 443.


class RemoteUrl(NamedTuple):
    """A git remote's URL, without the user and the password that it may hold."""

    host: str  # empty for a folder
    web_origin: str  # empty unless git reaches it by HTTP
    path: tuple[str, ...]

    @classmethod
    def read(cls, url: str) -> "RemoteUrl":
        scp = _SCP_FORM.fullmatch(url)
        parts = _split(f"ssh://{scp[1]}/{scp[2]}" if scp else url.replace("\\", "/"))
        path = unquote(parts.path).rstrip("/").removesuffix(".git")
        web_origin = origin_of(url) if parts.scheme in ("http", "https") else ""
        return cls(parts.hostname or "", web_origin, tuple(filter(None, path.split("/"))))

    def is_beside(self, address: "SiteAddress") -> bool:
        """Whether both are on this machine, and git reaches no other server there by HTTP."""
        is_here = self.host in ("", *_LOOPBACK) and address.host in _LOOPBACK
        return is_here and self.web_origin in ("", address.origin)

    @property
    def site_url(self) -> str:
        """A site may be served from a folder of its host. SSH does not show that."""
        if self.host in _GITHUB_HOSTS:
            return "https://github.com"
        if self.web_origin:
            return "/".join([self.web_origin, *self.path[:-2]])
        host = f"[{self.host}]" if ":" in self.host else self.host
        return host and f"https://{host}"


class SiteAddress(NamedTuple):
    url: str  # of the site's front page, with no slash at the end
    owner: str
    name: str

    def __str__(self) -> str:
        return f"{self.url}/{self.owner}/{self.name}"

    @property
    def origin(self) -> str:
        return origin_of(self.url)

    @property
    def host(self) -> str:
        return _split(self.url).hostname or ""

    def is_named_by(self, variable: str) -> bool:
        """Whether this variable of the environment holds the site's host or URL."""
        value = os.environ.get(variable, "").strip()
        url = value if "://" in value else f"https://{value}"
        return bool(value) and origin_of(url) == self.origin

    def issue_number(self, ticket: str) -> int | None:
        """None unless the ticket is an issue of this repo."""
        issues = re.escape(f"{self}/issues/")
        found = re.fullmatch(rf"(?:#|{issues})([0-9]{{1,9}})/?(?:#.*)?", ticket, re.IGNORECASE)
        return int(found[1]) if found else None


def origin_of(url: str) -> str:
    """The scheme, the host and the port, in one spelling."""
    parts = _split(url)
    place = parts.netloc.rpartition("@")[2].lower()
    return f"{parts.scheme}://{place.removesuffix(':443' if parts.scheme == 'https' else ':80')}"


def _split(url: str) -> SplitResult:
    try:
        return urlsplit(url)
    except ValueError:
        return urlsplit("")


def address_of(remote: RemoteUrl, configured_url: str | None) -> SiteAddress:
    url = (configured_url or remote.site_url).rstrip("/")
    if not url:
        raise HarnessError(
            "The remote is a folder, and so names no hosting site. "
            "Run `git remote set-url origin URL`, or set hosting.url."
        )
    names = remote.path[-2:]
    if len(names) < 2 or not all(re.fullmatch(r"(?!\.+$)[\w.-]+", each) for each in names):
        raise HarnessError(
            "The remote's URL does not end in OWNER/REPO. Run `git remote set-url origin URL`."
        )
    return SiteAddress(origin_of(url) + _split(url).path, *names)
