"""`vanda-py serve`."""

from __future__ import annotations

import contextlib
import gc
import ipaddress
import socket
from itertools import zip_longest
from typing import TYPE_CHECKING

import click

from vanda_cli.console import plain_messages
from vanda_cli.corpus_options import jobs_option
from vanda_cli.options import glossary_option

if TYPE_CHECKING:
    from vanda_cli.server.service import Served


def _listen(host: str, port: int, has_key: bool) -> socket.socket:
    try:
        address = ipaddress.ip_address("127.0.0.1" if host == "localhost" else host)
    except ValueError:
        raise click.UsageError("--host takes an address of this machine, such as 127.0.0.1 or 0.0.0.0.") from None
    if not address.is_loopback and not has_key:
        raise click.UsageError(f"Other machines could reach {host}, so set VANDA_API_KEY or pass --api-key.")
    try:
        listener = socket.create_server(
            (str(address), port), family={4: socket.AF_INET, 6: socket.AF_INET6}[address.version]
        )
    except OSError as error:
        raise click.ClickException(f"cannot listen on port {port}: {error.strerror}") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return listener


def _load(path: str, languages: tuple[str, str] | None, glossaries: tuple[str, ...], learns: bool) -> Served:
    import vanda_py as vp
    from vanda_cli.server.service import Served

    model = vp.load_model(path)
    source, target = languages or model.languages
    if not (source and target):
        raise vp.VandaError(f"{path} does not name its languages; give them with --languages SRC TGT")
    model = model.with_parts(*(vp.read_glossary(each, (source, target)) for each in glossaries))
    if learns:
        model.learn([], [])  # A model that cannot learn says so now.
    served = Served(model, source.replace("_", "-"), target.replace("_", "-"))
    with contextlib.suppress(vp.VandaError):
        served.translations("a", 1)  # The kernels load now, and not within the first request's time.
    return served


@click.command()
@click.argument("paths", metavar="MODEL...", nargs=-1, required=True, type=click.Path(exists=True))
@click.option("--port", type=click.IntRange(0, 65535), default=5000, show_default=True, help="0 takes a free one.")
@click.option("--host", default="127.0.0.1", show_default=True, metavar="ADDRESS", help="Any other needs an API key.")
@click.option("--api-key", envvar="VANDA_API_KEY", show_envvar=True, metavar="KEY", help="What clients must send.")
@click.option("--learn", is_flag=True, help="Learn the corrections sent to /suggest, and store them in the model.")
@click.option(
    "--languages", nargs=2, multiple=True, metavar="SRC TGT", help="Once for each MODEL.  [default: the models' own]"
)
@click.option(
    "--timeout",
    type=click.FloatRange(min=0, min_open=True),
    default=60,
    show_default=True,
    metavar="SECONDS",
    help="For one request.",
)
@glossary_option
@jobs_option
def serve(
    paths: tuple[str, ...],
    port: int,
    host: str,
    api_key: str | None,
    learn: bool,
    languages: tuple[tuple[str, str], ...],
    timeout: float,
    glossary: tuple[str, ...],
    jobs: int | None,
) -> None:
    """Answer other programs, in the API of LibreTranslate.

    Each MODEL is a model directory for one direction. Ctrl-C stops the server.
    """
    if languages and len(languages) != len(paths):
        raise click.UsageError("Give --languages once for each MODEL.")
    if len(paths) > 1 and len(glossary) not in (0, len(paths)):
        raise click.UsageError("With several models, give --glossary once for each MODEL.")
    glossaries = [(each,) for each in glossary] if glossary and len(paths) > 1 else [glossary] * len(paths)
    try:
        from vanda_cli.server.application import Rules, run
        from vanda_cli.server.service import Service
    except ModuleNotFoundError as error:
        raise click.ClickException(f"serve needs {error.name}; install vanda-py with the extra [server]") from None
    with _listen(host, port, bool(api_key)) as listener, plain_messages():
        models = [_load(*each, learn) for each in zip_longest(paths, languages, glossaries)]
        if len({(each.source, each.target) for each in models}) < len(models):
            raise click.UsageError("Two models translate the same languages.")
        gc.freeze()
        name = f"[{host}]" if ":" in host else host
        click.echo(f"Serving at http://{name}:{listener.getsockname()[1]} (Ctrl-C stops it)")
        run(Service(models, jobs), Rules(host, api_key, learn, timeout), listener)
