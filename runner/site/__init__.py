"""The hosting site, as one more thing that a run observes and acts on."""
