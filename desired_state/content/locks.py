"""Keep a locked skill from the model in the clients that ignore its front matter's lock. Pure."""

import posixpath
from collections.abc import Iterator

from desired_state.content import rendering
from desired_state.content.forms import ContentForms
from desired_state.content.limits import LOCK, locking_files
from desired_state.content.model import Item, ItemKind
from desired_state.graph import block, file
from resources.model import Address, Claim, Policy, Resource

_CODE = "content.locks"
_POLICY = (
    "policy: { allow_implicit_invocation: false }\n"  # on one line, which no formatter indents
)
_START = "Read `{}` and follow it.\n\n$ARGUMENTS\n"


def is_locked(item: Item) -> bool:
    return item.skill_keys.get(LOCK) is True


def stays_open(skill: Item, client: str, forms: ContentForms) -> bool:
    """Whether the skill brings its own policy file, which does not lock it."""
    return forms.skills.policy_file in skill.files and not locking_files(skill, {client: forms})


def lock_resources(
    skill: Item, client: str, forms: ContentForms, config: str
) -> Iterator[Resource]:
    """`config` is the path of the client's config file."""
    form = forms.skills
    main = form.path_of(skill.name)
    if form.policy_file and form.policy_file not in skill.files:
        yield block(f"{posixpath.dirname(main)}/{form.policy_file}", "git_lines", _POLICY, _CODE)
    if form.switch is None:
        return
    name = str(skill.skill_keys.get("name") or skill.name)
    address = Address(config, form.switch.kind, form.switch.key)
    yield Resource(address, {name: form.switch.value or name}, Policy.ENFORCED, _CODE, Claim.SHARE)
    # The switch takes it from people too, so they get a command.
    if forms.commands and skill.is_for(client):
        command = Item(ItemKind.COMMAND, skill.name, skill.path, _START.format(main))
        command = command._replace(description=skill.description, single_quotes=skill.single_quotes)
        notice = rendering.notice(skill.path)
        text = rendering.file_text(command, forms.commands, client, lambda loss: None, notice)
        yield file(forms.commands.path_of(skill.name), text, Policy.CUSTOMISABLE, _CODE)
