"""Backlog, specs, gates, loop, progress, inbox and metrics. Knows nothing of MCP."""
