"""The gates inside the clients' own tools: `harness hook --client NAME --event EVENT`.

`compiler`, `turns` and `brief` use the rest of harness, and are imported where they are needed. The
others run before each edit, so they import only what loads at once: not even `typing` or `pathlib`.
"""
