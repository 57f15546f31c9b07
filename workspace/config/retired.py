"""Keys that harness once read. A config that holds one still loads, and `repair` takes it out."""

# By dotted key: why it is no longer needed.
RETIRED_KEYS: dict[str, str] = {"gates.checkEvidence": "evidence is always checked"}
