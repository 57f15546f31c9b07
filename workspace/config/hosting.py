"""The `hosting` section: what the remote's URL does not tell of the hosting site."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from workspace.config.section import WHOLE, Section


def _front_page(url: str) -> str:
    if not re.fullmatch(r"https?://(?:[\w.-]+|\[[\da-fA-F:]+\])(?::\d+)?(?:/[\w.~/-]*)?", url):
        raise ValueError("must be the site's front page, such as https://git.example.com")
    return url


class Hosting(Section):
    kind: Literal["github", "gitea"] | None = Field(
        None, description="The kind of site, where its host's name does not tell."
    )
    url: Annotated[str, AfterValidator(_front_page)] | None = Field(
        None,
        description="The site's front page, such as `https://git.example.com`, where the remote's "
        "URL does not tell.",
    )
    check_attempts: Annotated[int, Field(ge=0, le=20), WHOLE] = Field(
        2,
        description="How often in a row a pull request's failed checks go to an agent. With 0 "
        "they are not read.",
    )
