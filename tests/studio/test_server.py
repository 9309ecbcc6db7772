"""Asks a Studio of our own what its page would not."""

import contextlib
import http.client
import json
import os
import signal
import socket
import subprocess
import sys
from urllib.parse import urlsplit

import pytest

from vanda_cli.studio.messages import Launch, Refusal, Variant
from vanda_cli.studio.worker import Worker


def ask(studio, path, body=None, **headers):
    connection = http.client.HTTPConnection(urlsplit(studio.address).netloc)
    connection.request("GET" if body is None else "POST", path, None if body is None else json.dumps(body), headers)
    response = connection.getresponse()
    return response.status, response.read().decode()


def test_only_its_own_host_and_origin_are_answered(aozhou):
    assert aozhou.address.startswith("http://127.0.0.1:")
    own = aozhou.address.rstrip("/")
    assert ask(aozhou, "/api/describe", {}, Origin=own)[0] == 200
    for origin in ("http://other.example", "null", "http://127.0.0.1", own.replace("http", "https")):
        assert ask(aozhou, "/api/describe", {}, Origin=origin)[0] == 403
    for path, body in (("/", None), ("/api/describe", {})):
        assert ask(aozhou, path, body, Host="other.example", Origin="http://other.example")[0] == 400


def test_no_request_names_a_file(aozhou):
    for path in ("/aozhou.irtg", "/../server.py", "/%2e%2e/server.py", "/api/describe"):
        assert ask(aozhou, path)[0] == 404
    named = str(aozhou.folder / "ente.irtg")
    for settings in ({"paths": [named]}, {"variant": {"grammar": named}}, {"photograph": named}):
        status, text = ask(aozhou, "/api/translate", {"settings": {"sentence": "shi", **settings}})
        assert status == 422 and "duck" not in text


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"sentence": "shi " * 201}, "at most 200"),
        ({"k": 10_000}, "k: "),
        ({"weights": {"RuleWeight": float("nan")}}, "finite"),
        ({"variant": {"grammar": " " * 200_001}}, "200000 characters"),
        ({"variant": {"source": "fr"}}, "no interpretation 'fr'"),
    ],
)
def test_what_is_past_a_limit_is_refused(aozhou, settings, message):
    status, text = ask(aozhou, "/api/translate", {"settings": settings})
    assert status == 422 and message in text


@pytest.mark.parametrize(("action", "size"), [("translate", 3 << 20), ("upload", 33 << 20)])
def test_a_large_request_is_refused_unread(aozhou, action, size):
    assert ask(aozhou, f"/api/{action}", {}, **{"Content-Length": size})[0] == 413


def test_long_work_is_stopped_and_the_next_request_answered(root, write, tmp_path):
    text = (root / "grammars/ente.irtg").read_text()
    path = write("ente.irtg", text)
    with contextlib.closing(Worker(Launch((str(path),), {}, None), tmp_path, seconds=1)) as worker:
        # The other direction reads the file again, and reading an empty pipe never ends.
        path.unlink()
        os.mkfifo(path)
        with pytest.raises(Refusal, match="stopped after"):
            worker.ask("describe", Variant(source="en"))
        path.unlink()
        write("ente.irtg", text)
        assert json.loads(worker.ask("describe", Variant(source="en")))["target"] == "de"


def test_ctrl_c_ends_it_quietly_and_leaves_nothing(launch, tmp_path):
    options = {"stderr": subprocess.PIPE, "start_new_session": True, "env": os.environ | {"TMPDIR": str(tmp_path)}}
    with launch("ente.irtg", **options) as studio:
        assert ask(studio, "/api/weights", {})[0] == 200
        os.killpg(studio.process.pid, signal.SIGINT)
        assert "Traceback" not in studio.process.communicate(timeout=30)[1]
        assert studio.process.returncode == 0
    assert not list(tmp_path.iterdir())


def test_a_bad_model_and_a_taken_port_are_plain_errors(vanda, write):
    bad = write("bad.irtg", "interpretation a: string\nS -> (\n")
    assert "bad.irtg:2" in vanda("studio", bad, "--no-browser", status=1).stderr
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "cannot listen" in vanda("studio", bad, "--port", taken.getsockname()[1], status=1).stderr


def test_without_the_extra_it_says_what_to_install(root):
    code = "import sys; sys.modules['uvicorn'] = None; from vanda_cli.main import main; main()"
    result = subprocess.run([sys.executable, "-c", code, "studio", root / "grammars/ente.irtg"], capture_output=True)
    assert result.returncode == 1 and b"pip install '.[studio]'" in result.stderr
