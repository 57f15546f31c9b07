"""How a tool is declared, and what its handler gets. Nothing here needs the MCP SDK.

    class Rename(Arguments):
        name: NonEmpty = Field(validation_alias=AliasChoices("name", "title"))

    @tool("thing_rename", "Rename the thing.", Rename, toolset="workflow", risk="R1")
    def rename(call: Call, arguments: Rename) -> Result:
        return {"renamed": ...}

A handler is blocking code and runs in a worker thread, after the policy has let it. It returns
text or data, or raises `HarnessError`. The size limit, metrics and log are applied around it.
"""

import contextlib
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from types import UnionType
from typing import Annotated, Any, TypeVar, Union, get_args, get_origin

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, ValidationInfo, field_validator

from mcp_server.session import Session
from workspace import json_text
from workspace.config.model import Risk, Toolset
from workspace.errors import HarnessError
from workspace.repo import Repo

Result = str | Mapping[str, Any] | list[Any]
NonEmpty = Annotated[str, Field(min_length=1)]
Offset = Annotated[int, Field(ge=0)]


class Arguments(BaseModel):
    """A tool's arguments, taken as models really send them.

    Unknown and null arguments are dropped. Of `AliasChoices`, the schema lists the first.
    """

    model_config = ConfigDict(extra="ignore", frozen=True, defer_build=True)

    @classmethod
    def accepted_names(cls) -> list[list[str]]:
        """For each argument its names, of which the first that is given counts."""
        aliases = ((name, field.validation_alias) for name, field in cls.model_fields.items())
        return [
            list(map(str, alias.choices if isinstance(alias, AliasChoices) else [alias or name]))
            for name, alias in aliases
        ]

    @field_validator("*", mode="before")
    @classmethod
    def _as_meant(cls, value: object, info: ValidationInfo) -> object:
        kinds = _kinds(cls.model_fields[info.field_name or ""].annotation)
        is_number = isinstance(value, int | float) and not isinstance(value, bool)
        if list in kinds and str not in kinds and (is_number or isinstance(value, str)):
            return _as_list(str(value))
        return str(value) if is_number and kinds - {type(None)} == {str} else value


def _kinds(annotation: object) -> set[object]:
    """The plain types that an annotation allows."""
    origin = get_origin(annotation)
    if origin is Annotated:
        return _kinds(get_args(annotation)[0])
    if origin in (Union, UnionType):
        return {kind for option in get_args(annotation) for kind in _kinds(option)}
    return {origin or annotation}


def _as_list(text: str) -> list[object]:
    """From `[1, 2]`, `["a"]`, `1, 2` or `1`."""
    with contextlib.suppress(HarnessError):
        parsed = json_text.parse(text)
        if isinstance(parsed, list):
            return parsed
    items = (
        item.strip(" '\"") for item in text.strip().removeprefix("[").removesuffix("]").split(",")
    )
    return [item for item in items if item]


class ToolError(HarnessError):
    """A failure whose reply holds `details` beside `error`."""

    def __init__(self, message: str, details: Mapping[str, Any]) -> None:
        super().__init__(message)
        self.details = details


class Unanswered(BaseException):
    """Unwinds a handler, past any `except Exception`, until the person has answered."""

    def __init__(self, question: str) -> None:
        self.question = question


@dataclass
class Call:
    """One call of one tool."""

    session: Session
    can_ask: bool = False
    answers: dict[str, bool] = field(default_factory=dict)
    cancelled: threading.Event = field(default_factory=threading.Event)
    # What the metrics count as read or written. Default: the reply, or a write's text arguments.
    counted_bytes: int | None = None
    # Narrows the name under which the reply's size is counted, as in `tool:harness_status:full`.
    variant: str | None = None

    @property
    def repo(self) -> Repo:
        return self.session.repo

    def confirm(self, question: str) -> bool | None:
        """The person's yes or no, or None where the client cannot ask.

        The handler is unwound, which frees its locks, and is run again from the start once there
        is an answer. So ask before changing anything. An answer holds for this call and this exact
        text: put in the question whatever must not change meanwhile, such as a digest.
        """
        if self.can_ask and question not in self.answers:
            raise Unanswered(question)
        return self.answers.get(question)


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    arguments: type[Arguments]
    handler: Callable[[Call, Any], Result]
    toolset: Toolset
    risk: Risk
    if_cut: str

    @property
    def read_only(self) -> bool:
        return self.risk == "R0"


A = TypeVar("A", bound=Arguments)


def tool(
    name: str,
    description: str,
    arguments: type[A],
    *,
    toolset: Toolset,
    risk: Risk = "R0",
    if_cut: str = "Ask for less.",
) -> Callable[[Callable[[Call, A], Result]], Tool]:
    """`if_cut` tells the agent how to go on from a reply that was cut to the size limit."""
    return lambda handler: Tool(name, description, arguments, handler, toolset, risk, if_cut)
