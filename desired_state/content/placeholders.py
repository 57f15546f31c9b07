"""A command's placeholders, between the source's spelling and each client's. Pure.

The source counts from `$1`, as a shell does. A dollar sign before a digit is also money and awk,
so `$N` is a placeholder only where the text has each lower number too, and it reads as no price.
`$ARGUMENTS[N]`, which counts from 0, always is one.
"""

import re
from collections.abc import Callable, Collection
from itertools import count, takewhile

from desired_state.content.forms import CommandFiles

Lose = Callable[[str], None]  # takes a clause that follows "in CLIENT,"

_NUMBERED = re.compile(r"(?<!\\)\$([0-9])(?![.,]?[0-9])")  # `$10` and `$1.50` are money.
_PRICE_OR_AWK = re.compile(
    r"\$\d(?:[kKM]\b| (?:million|billion|dollars?|USD)\b"
    r"|(?:/| an? | per )(?:hour|day|week|mo|month|year|user|seat|run|call|request)\b)"
    r"|\b[Cc]osts \$\d"
    r"|\b(?i:costs?|price|budget|spend(?:ing)?) (?:is |stays? )?"
    r"(?:under|below|over|above|at most|less than|more than|up to) \$\d"
    r"|\bg?awk\b[^\n{]{0,200}'[^'\n]{0,500}'"
)
_PLACEHOLDER = re.compile(
    r"(?P<all>\$ARGUMENTS\b(?!\[)|\{\{args\}\})"
    r"|\$ARGUMENTS\[(?P<index>[0-9])\]"
    r"|(?<!\S)!`(?P<shell>[^`\n]+)`"
)
_IN_WORDS = "(what the user wrote after the command's name)"


def _candidates(body: str) -> dict[int, int]:
    """Each number that may be a placeholder, by the position of its dollar sign."""
    text = {place for match in _PRICE_OR_AWK.finditer(body) for place in range(*match.span())}
    return {m.start(): int(m[1]) for m in _NUMBERED.finditer(body) if m.start() not in text}


def _numbered(body: str, first: int) -> dict[int, int]:
    """The candidates that count up from `first` with no gap."""
    candidates = _candidates(body)
    run = set(takewhile({*candidates.values()}.__contains__, count(first)))
    return {place: number for place, number in candidates.items() if number in run}


def _respelled(body: str, places: Collection[int], spelling: Callable[[int], str]) -> str:
    return _NUMBERED.sub(lambda m: spelling(int(m[1])) if m.start() in places else m[0], body)


def _by_index(index: int) -> str:
    return f"$ARGUMENTS[{index}]"


def for_client(body: str, form: CommandFiles, lose: Lose) -> str:
    """A command's text with this client's placeholders."""

    def translated(match: re.Match[str]) -> str:
        command = match["shell"]
        if match["all"]:
            return form.arguments or _IN_WORDS
        if command and form.shell and command.count("{") == command.count("}"):
            return form.shell % _PLACEHOLDER.sub(translated, command)
        if command:
            lose(f"the output of `{command}` cannot be put in; the model is left to run it")
            return f"(the output of `{_PLACEHOLDER.sub(translated, command)}`)"
        index = int(match["index"])
        if form.first_argument is None:
            lose(f"there are no numbered arguments, so `${index + 1}` stays as it is")
            return f"${index + 1}"
        return f"${index + form.first_argument}"

    for markup in form.own_markup:
        if markup in body:
            lose(f"`{markup}` is acted on, which the other clients take as text")
    if form.first_argument == 0 and 0 in _candidates(body).values():
        lose("`$0` becomes the first argument; the source calls that `$1`")
    by_index = _respelled(body, _numbered(body, 1), lambda number: _by_index(number - 1))
    return _PLACEHOLDER.sub(translated, by_index)


def from_client(body: str, form: CommandFiles) -> str:
    """A client's command with the source's placeholders, so that `for_client` gives it back."""
    body = body.replace(form.arguments, "$ARGUMENTS") if form.arguments else body
    if form.shell:
        opening, closing = map(re.escape, form.shell.split("%s"))
        body = re.sub(rf"(?<!\S){opening}([^`{{}}\n]+){closing}", r"!`\1`", body)
    if form.first_argument != 0:
        return body
    places = _numbered(body, 0)
    shifted = _respelled(body, places, lambda number: f"${number + 1}")
    if _numbered(shifted, 1).keys() == places.keys():
        return shifted
    return _respelled(body, places or _numbered(body, 1), _by_index)


def skips_first_argument(body: str, form: CommandFiles) -> bool:
    """Whether a client that counts from `$0` has a command that counts from `$1`."""
    return form.first_argument == 0 and not _numbered(body, 0) and bool(_numbered(body, 1))


def with_every_number(body: str) -> str:
    """harness 2.1.0 raised each `$N` by one as it imported from Claude Code, prices included."""
    return _NUMBERED.sub(lambda m: _by_index(int(m[1]) - 1) if m[1] != "0" else m[0], body)
