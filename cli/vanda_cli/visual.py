"""The commands of the visual add-on."""

from __future__ import annotations

import click

COMMANDS: tuple[click.Command, ...] = ()
