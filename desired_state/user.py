"""The desired state of a user's home: the managed runtime and user-level bindings."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePath, PureWindowsPath
from typing import NamedTuple

from desired_state import bindings, legacy
from desired_state.clients.model import Host
from desired_state.clients.registry import client_of
from desired_state.clients.repo_files import RepoFiles
from desired_state.clients.surroundings import UserFolders
from desired_state.graph import file
from resources.kinds.file import CONTENT, script_fields
from resources.model import Address, Claim, Policy, Resource, Retired
from workspace import json_text

RUNTIME_CODE = "runtime.managed_global"

# `addsitedir` runs the libraries' .pth files, which some need on Windows.
_START = "import site,sys; site.addsitedir(sys.argv.pop(1)); from repo_harness import main; main()"


class Installation(NamedTuple):
    """The running harness, which the managed runtime is a copy of."""

    version: str
    fingerprint: str
    listing: str
    python: PurePath
    source: Mapping[str, str]  # as `runtime_status.runtime_source` reports it


def shim_path(data: PurePath) -> PurePath:
    return data / "bin" / ("harness.cmd" if isinstance(data, PureWindowsPath) else "harness")


def metadata_path(data: PurePath) -> PurePath:
    return data / "runtime.json"


def copies_folder(data: PurePath) -> PurePath:
    return data / "runtime"


def runtime(data: PurePath, installation: Installation) -> Iterator[Resource]:
    """Each build has a folder of its own, so the one rename of the shim switches versions."""
    copy = copies_folder(data) / f"{installation.version}-{installation.fingerprint}"
    address = Address(copy.as_posix(), "runtime_copy")
    fields = {CONTENT: installation.listing}
    yield Resource(address, fields, Policy.UNRECORDED, RUNTIME_CODE, Claim.TAKE)

    shim = Address(shim_path(data).as_posix(), "script")
    text = script_fields(_shim_text(installation.python, copy))
    yield Resource(shim, text, Policy.UNRECORDED, RUNTIME_CODE, Claim.TAKE).after(address.path)

    facts = {
        "format_version": 1,
        "version": installation.version,
        "python": str(installation.python),
        "artifact_path": str(copy),
        "source": installation.source,
    }
    path = metadata_path(data).as_posix()
    yield file(path, json_text.pretty(facts), Policy.UNRECORDED, RUNTIME_CODE).after(shim.path)


def _shim_text(python: PurePath, copy: PurePath) -> str:
    command = [str(python), "-I", "-S", "-c", _START, str(copy)]
    if isinstance(copy, PureWindowsPath):
        quoted = " ".join('"' + word.replace("%", "%%") + '"' for word in command)
        # cmd reads each line in the console's code page. chcp would swallow the client's input.
        as_utf8 = "" if quoted.isascii() else "@chcp 65001 >nul <nul\n"
        return f"{as_utf8}@{quoted} %*\n"
    return f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n'


def user_binding(
    host: Host, path: str, data: PurePath, repo: str | None, found: RepoFiles = bindings.NO_FILES
) -> Iterator[Resource]:
    """Only a host that has no working folder is tied to one repo."""
    arguments = bindings.server_arguments(host, None if host.has_working_folder else repo)
    command = [str(shim_path(data)), *arguments]
    for resource in bindings.binding(host, path, command, f"bindings.global.{host.key}", found):
        yield resource.after(shim_path(data).as_posix())


def retired_for_user(hosts: Sequence[Host], folders: UserFolders) -> Iterator[Retired]:
    for host in hosts:
        for path in (*host.user_paths(folders), *client_of(host).former_user_paths(host, folders)):
            yield from legacy.retired_binding(host, path)
