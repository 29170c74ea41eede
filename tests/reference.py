"""Prints docs/commands.md from the commands' own --help. `make docs` runs it."""

import click

from cfrec.cli import COMMANDS, cli

INTRODUCTION = """\
# Commands

This page is each command's `--help`; `make docs` writes it. A group of options that several
commands share is shown once. [Output](output.md) has the columns, formats and exit codes.

For shell completion, add one line to the shell's start-up file:

| shell | line |
|---|---|
| bash | `eval "$(_CFREC_COMPLETE=bash_source cfrec)"` |
| zsh | `eval "$(_CFREC_COMPLETE=zsh_source cfrec)"` |
| fish | `_CFREC_COMPLETE=fish_source cfrec \\| source` |
"""


def reference():
    root = click.Context(cli, info_name="cfrec", terminal_width=96, **cli.context_settings)
    page, first_seen = [INTRODUCTION], {}
    commands = {name: cli.get_command(root, name) for name in COMMANDS}
    clicks = commands.pop("clicks")
    commands |= {f"clicks {n}": clicks.get_command(root, n) for n in clicks.list_commands(root)}
    for name, command in commands.items():
        parts = []
        for part in command.get_help(click.Context(command, root, name)).split("\n\n"):
            title = part.partition("\n")[0]
            if not title.startswith(" ") and first_seen.setdefault(part, name) != name:
                part = f"{title} as for {first_seen[part]}"
            parts.append(part)
        text = "\n\n".join(parts)
        page.append(f"## {name}\n\n```text\n{text}\n```\n")
    return "\n".join(page)


if __name__ == "__main__":
    print(reference(), end="")
