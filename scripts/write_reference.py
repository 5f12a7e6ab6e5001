"""Rewrites the manual's reference pages from the code: python -m scripts.write_reference"""

from pathlib import Path

import click

from mriqc_daemon.cli import main
from mriqc_daemon.config.reference import Key, tables

DOCS = Path(__file__).parents[1] / "docs"
MARK = "<!-- From here on, written by scripts/write_reference.py -->\n"


def configuration() -> str:
    lines = []
    for table in tables():
        lines += ["", f"## `{table.header}`" if table.header else "## Top of the file", ""]
        lines += ["| Key | Default | Meaning |", "|---|---|---|"]
        lines += [f"| `{key.name}` | {_default(key)} | {key.description} |" for key in table.keys]
    return "\n".join(lines) + "\n"


def _default(key: Key) -> str:
    if key.default is None:
        return "required" if key.required else "unset"
    return f"`{key.default}`".replace("|", "\\|")


def commands(command: click.Command = main, parent: click.Context | None = None) -> str:
    name = command.name if parent else "mriqc-daemon"
    context = click.Context(command, parent, name, terminal_width=96)
    if isinstance(command, click.Group) and not command.invoke_without_command:
        page = ""
    else:
        title = context.command_path.removeprefix("mriqc-daemon ")
        page = f"\n## `{title}`\n\n```\n{command.get_help(context)}\n```\n"
    if isinstance(command, click.Group):
        for each in command.list_commands(context):
            page += commands(command.get_command(context, each), context)
    return page


def pages() -> dict[Path, str]:
    """Each page as it should be. What stands above the mark is written by hand."""
    bodies = {DOCS / "configuration.md": configuration(), DOCS / "commands.md": commands()}
    return {path: path.read_text().split(MARK)[0] + MARK + body for path, body in bodies.items()}


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text)
