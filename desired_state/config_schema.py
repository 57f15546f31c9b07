"""The config's JSON Schema. It ships as a template, since building it would slow every `verify`.

After a change to the model, run `python -m scripts.reference`.
"""

from typing import Any

from workspace.config.model import Config


def config_schema() -> dict[str, Any]:
    schema = _without_titles(Config.model_json_schema())
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}


def _without_titles(node: Any) -> Any:
    if isinstance(node, dict):
        return {key: _without_titles(value) for key, value in node.items() if key != "title"}
    return node
