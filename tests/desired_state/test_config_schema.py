import json

import pytest
from jsonschema import Draft202012Validator

from desired_state import prose
from desired_state.config_schema import config_schema
from workspace.config.model import Config

SHIPPED = json.loads(prose.template("config.schema.json"))


def test_the_shipped_schema_is_the_models():
    assert config_schema() == SHIPPED, "run: python -m scripts.reference"


@pytest.mark.parametrize(
    ("config", "valid"),
    [
        (Config().resolved(), True),
        ({"scaffold": {"layout": "fat"}}, False),
        ({"loopPolicy": {"maxAttemptsTotal": 21}}, False),
    ],
)
def test_editors_can_check_a_config_with_it(config, valid):
    assert Draft202012Validator(SHIPPED).is_valid(config) == valid
