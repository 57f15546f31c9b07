"""The pieces from which clients build their settings and their start hooks."""

from desired_state.clients.model import ENTRY_NAME
from desired_state.tool_names import READ_ONLY_TOOLS
from resources.model import Address, Claim, Fields, Key, Policy, Resource


def setting(entry: Resource, key: Key, fields: Fields, policy: Policy) -> Resource:
    """Fields in the file of our server's entry, in a container that the user shares."""
    return entry._replace(
        address=entry.address._replace(key=key),
        fields=fields,
        policy=policy,
        code=entry.code.removesuffix(".explicit") + ".settings",
        claim=Claim.SHARE,
        schema=None,
    )


def allow_list(entry: Resource, path: str, key: Key, pattern: str) -> Resource:
    """Our reading tools, each named by `pattern`, in a list of what needs no approval."""
    names = [pattern.format(ENTRY_NAME, tool) for tool in READ_ONLY_TOOLS]
    listed = setting(entry, key, {name: name for name in names}, Policy.ENFORCED)
    return listed._replace(address=Address(path, "json_items", key))
