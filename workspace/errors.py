"""Failures that a person or an agent can act on. They are shown as one message, no traceback."""

import errno

_PERMISSIONS = "Check its permissions, and its folder's"
_OS_ADVICE: dict[int | None, str] = {
    errno.EACCES: _PERMISSIONS,
    errno.EPERM: _PERMISSIONS,
    errno.ENOSPC: "Free some space, and try again",
    errno.EDQUOT: "Free some space, and try again",
    errno.EROFS: "Work in a copy that can be written",
    errno.EEXIST: "Move the file that is in the way",
    errno.ENOTDIR: "Move the file that stands where a folder is needed",
    errno.EISDIR: "Move the folder that stands where a file is needed",
    errno.ELOOP: "Mend the link that leads to itself",
    errno.ENAMETOOLONG: "Use a shorter name",
    errno.EMFILE: "Raise the limit with `ulimit -n`",
}


class HarnessError(Exception):
    """The message names the cause and the next step."""


class ContentError(HarnessError):
    """Content that cannot be read or edited safely. Raised by code that knows no file name."""

    is_merge_conflict = False  # the content holds git's conflict markers

    def __init__(self, cause: str, line: int | None = None, column: int | None = None) -> None:
        super().__init__(cause)
        self.cause, self.line, self.column = cause, line, column

    def in_file(self, path: object) -> "FileError":
        located = FileError(path, self.cause, self.line, self.column)
        located.is_merge_conflict = self.is_merge_conflict
        return located


class MergeConflictError(ContentError):
    is_merge_conflict = True

    def __init__(self, line: int | None = None) -> None:
        super().__init__("holds merge conflict markers", line)


class FileError(ContentError):
    """Reads `path:line:column: cause`."""

    def __init__(
        self, path: object, cause: str, line: int | None = None, column: int | None = None
    ) -> None:
        super().__init__(cause, line, column)
        self.path = str(path)

    def __str__(self) -> str:
        place = ":".join(str(part) for part in (self.path, self.line, self.column) if part)
        return f"{place}: {self.cause}"


def cause_and_fix(error: OSError) -> str:
    """The system's own words, and what to do where that is known."""
    return ". ".join(filter(None, [error.strerror or str(error), _OS_ADVICE.get(error.errno)]))


def describe_os_error(error: OSError) -> str:
    cause = cause_and_fix(error)
    return f"{error.filename}: {cause}" if error.filename else cause
