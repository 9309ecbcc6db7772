"""The commands that show how a sentence was translated."""

from __future__ import annotations

import click

COMMANDS: tuple[click.Command, ...] = ()
