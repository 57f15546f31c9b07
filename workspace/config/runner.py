"""The `runner` section: how `harness run` starts an agent."""

from pydantic import Field

from workspace.config.section import Section, Text


class Runner(Section):
    command: Text | None = Field(
        None, description="The agent to start without `--client`. It gets the prompt on stdin."
    )
    args: list[str] | dict[str, list[str]] = Field(
        [], description="More arguments for the client: one list, or a list for each by its name."
    )
    reviewer: Text | None = Field(
        None,
        description="A client's name, or a command, that reviews every feature. Without it, the "
        "run's own agent reviews the features that have a spec.",
    )
    setup_command: Text | None = Field(
        None, description="A command that runs in each new worktree, without a shell."
    )
    attempt_minutes: float = Field(
        30, gt=0, le=1440, description="After this long, an agent is ended."
    )

    def args_for(self, client: str) -> list[str]:
        return self.args.get(client, []) if isinstance(self.args, dict) else self.args
