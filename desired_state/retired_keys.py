"""Take the keys that harness no longer reads out of a config."""

from collections.abc import Iterator
from functools import partial

from resources.model import Address, Fields, Retired
from workspace.config.retired import RETIRED_KEYS

RETIRED_KEY_CODE = "config.retired_key"


def retired_keys(config_path: str) -> Iterator[Retired]:
    for dotted, reason in RETIRED_KEYS.items():
        *section, name = dotted.split(".")
        yield Retired(
            Address(config_path, "json_entry", tuple(section)),
            f"{dotted} is retired: {reason}",
            select=partial(_if_present, name),
            code=RETIRED_KEY_CODE,
            keeps_file=True,
        )


def _if_present(name: str, fields: Fields) -> list[str]:
    return [name] if name in fields else []
