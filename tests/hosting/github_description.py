"""GitHub's own description of its REST API, from npm's `@octokit/openapi`."""

import json
import os
import re
from functools import cache
from pathlib import Path

import jsonschema
import pytest
from pydantic import TypeAdapter

TOOLS = os.environ.get("HARNESS_GITHUB_TOOLS")  # Read now: a test sees no HARNESS_ variable.

# Fields with a default that only Gitea, or only a newer GitHub, gives.
_NOT_EVERYWHERE = {"original_author", "CommentJson.pull_request_url", "RepoJson.has_pull_requests"}


def tools_folder():
    if not TOOLS:
        pytest.skip("HARNESS_GITHUB_TOOLS names no emulator. See CONTRIBUTING.md.")
    return Path(TOOLS).resolve()


@cache
def descriptions():
    """Of github.com, and of the oldest Enterprise Server that is described."""
    folder = tools_folder() / "node_modules/@octokit/openapi/generated"
    return [
        Description(folder / "api.github.com.json"),
        Description(min(folder.glob("ghes-*[0-9].json"))),
    ]


class Description:
    def __init__(self, path):
        self.name, self._document = path.stem, json.loads(path.read_bytes())

    def _resolved(self, node):
        while "$ref" in node:
            _, group, kind, name = node["$ref"].split("/")
            node = self._document[group][kind][name]
        return node

    def _operation(self, method, path):
        fitting = [
            template
            for template, methods in self._document["paths"].items()
            if method.lower() in methods
            and template.count("/") == path.count("/")
            and re.fullmatch(re.sub(r"\{[^}]+\}", "[^/]+", template), path)
        ]
        assert fitting, f"{self.name} has no {method} {path}"
        template = min(fitting, key=lambda each: each.count("{"))
        return self._document["paths"][template][method.lower()]

    def _reply_schema(self, method, path):
        replies = self._operation(method, path)["responses"]
        reply = self._resolved(replies.get("200") or replies["201"])
        return reply["content"]["application/json"]["schema"]

    def _as_json_schema(self, node):
        """OpenAPI 3.0 says `nullable` where JSON Schema has a type for it."""
        if isinstance(node, list):
            return [self._as_json_schema(each) for each in node]
        if not isinstance(node, dict):
            return node
        plain = {key: self._as_json_schema(value) for key, value in self._resolved(node).items()}
        return {"anyOf": [{"type": "null"}, plain]} if plain.pop("nullable", None) else plain

    def _validate(self, value, schema):
        jsonschema.Draft4Validator(self._as_json_schema(schema)).validate(value)

    def check_request(self, method, path, query, body):
        operation, where = self._operation(method, path), f"{method} {path} of {self.name}"
        assert not operation.get("deprecated"), f"{where} is deprecated"
        parameters = map(self._resolved, operation.get("parameters", ()))
        known = {each["name"]: each["schema"] for each in parameters if each["in"] == "query"}
        for name, value in query.items():
            assert name in known, f"{where} takes no {name}"
            is_number = known[name].get("type") == "integer"
            self._validate(int(value) if is_number else value, known[name])
        if body is not None:
            schema = operation["requestBody"]["content"]["application/json"]["schema"]
            self._validate(body, schema)
            assert {*body} <= {*schema["properties"]}, f"{where} does not take all of {[*body]}"

    def check_reply(self, method, path, reply):
        self._validate(reply, self._reply_schema(method, path))

    def example(self, name):
        """A reply that GitHub gives as an example, for a mock to change."""
        return self._document["components"]["examples"][name]["value"]

    def misreadings(self, method, path, shape):
        """Each way in which a reply that fits the description would not fit `shape`."""
        ours = TypeAdapter(shape).json_schema()
        theirs = self._reply_schema(method, path)
        found = self._compare(ours, theirs, ours.get("$defs", {}), "")
        return {f"{self.name}, {shape}: {each}" for each in found}

    def _forms(self, schema):
        """The alternatives of a described value, each with one type."""
        schema = self._resolved(schema)
        if schema.get("nullable"):
            yield {"type": "null"}
        parts = schema.get("oneOf") or schema.get("anyOf") or schema.get("allOf")
        for part in parts or ():
            yield from self._forms(part)
        if not parts:
            yield schema

    def _compare(self, ours, theirs, models, where):
        options = [
            models[each["$ref"].rpartition("/")[2]] if "$ref" in each else each
            for each in ours.get("anyOf", [ours])
        ]
        for form in self._forms(theirs):
            option = next((each for each in options if each["type"] == form["type"]), None)
            if option is None:
                yield f"{where} may be {form['type']}"
            elif form["type"] == "array":
                yield from self._compare(option["items"], form["items"], models, where)
            else:
                yield from self._compare_fields(option, form, models, where)

    def _compare_fields(self, ours, theirs, models, where):
        for name, field in ours.get("properties", {}).items():
            if name in theirs["properties"]:
                described = theirs["properties"][name]
                yield from self._compare(field, described, models, f"{where}.{name}")
                if name in ours.get("required", ()) and name not in theirs.get("required", ()):
                    yield f"{where}.{name} may be left out"
            elif not {name, f"{ours['title']}.{name}"} & _NOT_EVERYWHERE:
                yield f"{where}.{name} is not described"
