"""Read test files, run test commands and read their reports. Nothing here knows a feature."""
