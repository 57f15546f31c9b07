"""The one registry of health checks. A check is a function under `@check`.

Its subject's class says when it runs: `reconciler.health.survey.Survey` for the repo and its plan,
`workflow.checks.subject.Subject` for the backlog. A check writes nothing and yields conditions.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple, TypeVar

from workspace.conditions import Condition
from workspace.errors import HarnessError, describe_os_error
from workspace.repo import Repo

Function = TypeVar("Function", bound=Callable[[Any], Iterable[Condition]])

_SHOWN_PER_CODE = 10


class _Check(NamedTuple):
    function: Callable[[Any], Iterable[Condition]]
    subject_class: type
    passing: Mapping[str, str]
    when: Callable[[Any], object]


_REGISTRY: list[_Check] = []


def check(
    subject_class: type,
    passing: Mapping[str, str] | None = None,
    *,
    when: Callable[[Any], object] = lambda subject: True,
) -> Callable[[Function], Function]:
    """Register a check. `passing`: what to say for each of its codes that nothing is found for."""

    def register(function: Function) -> Function:
        _REGISTRY.append(_Check(function, subject_class, passing or {}, when))
        # The order of a report must not depend on which module was imported first.
        _REGISTRY.sort(key=lambda each: each.function.__module__)
        return function

    return register


def run_checks(repo: Repo, subject: object) -> list[Condition]:
    """What all checks of this subject find. One that cannot read its files yields an error."""
    found: list[Condition] = []
    passing: dict[str, str] = {}
    for each in _REGISTRY:
        if not (isinstance(subject, each.subject_class) and each.when(subject)):
            continue
        try:
            found += each.function(subject)
            passing |= each.passing
        except (HarnessError, OSError) as error:
            cause = describe_os_error(error) if isinstance(error, OSError) else repo.describe(error)
            code = next(iter(each.passing), f"check.{each.function.__name__}")
            found.append(Condition(code, "error", cause))
    spoken_for = {condition.code for condition in found}
    return found + [
        Condition(code, "info", said) for code, said in passing.items() if code not in spoken_for
    ]


def folded(conditions: Iterable[Condition]) -> list[Condition]:
    """A thousand features with one fault make ten conditions and a count."""
    alike: dict[tuple[str, str], list[Condition]] = defaultdict(list)
    for condition in dict.fromkeys(conditions):
        alike[condition.code, condition.severity].append(condition)
    shown = []
    for group in alike.values():
        shown += group[:_SHOWN_PER_CODE]
        rest = group[_SHOWN_PER_CODE:]
        if rest:
            count = f"{len(rest):,} more, from: {rest[0].message}"
            shown.append(rest[0]._replace(message=count, feature=None))
    return shown
