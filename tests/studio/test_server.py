"""Asks a Studio of our own what its page would not."""

import contextlib
import http.client
import json
import os
import signal
import socket
import subprocess
import sys
import urllib.request
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from vanda_cli.studio.messages import Launch, Refusal, Variant
from vanda_cli.studio.worker import Worker


def ask(studio, path, body=None, **headers):
    headers = {"Authorization": f"Bearer {studio.address.partition('token=')[2]}", **headers}
    connection = http.client.HTTPConnection(urlsplit(studio.address).netloc)
    connection.request("GET" if body is None else "POST", path, None if body is None else json.dumps(body), headers)
    response = connection.getresponse()
    return response.status, response.read().decode()


def test_only_its_own_host_and_origin_are_answered(aozhou):
    assert aozhou.address.startswith("http://127.0.0.1:")
    own = aozhou.origin
    assert ask(aozhou, "/api/describe", {}, Origin=own)[0] == 200
    for origin in ("http://other.example", "null", "http://127.0.0.1", own.replace("http", "https")):
        assert ask(aozhou, "/api/describe", {}, Origin=origin)[0] == 403
    for path, body in (("/", None), ("/api/describe", {})):
        assert ask(aozhou, path, body, Host="other.example", Origin="http://other.example")[0] == 400


def test_nothing_is_told_or_changed_without_the_token(aozhou, browser):
    for action in ("start", "recall", "keep", "describe", "translate", "origins", "learn", "save"):
        for given in ("", "Bearer ", "Bearer wröng"):
            assert ask(aozhou, f"/api/{action}", {}, Authorization=given)[0] == 403
    with browser.new_page() as page:
        page.goto(aozhou.origin)
        expect(page.locator("#notice")).to_contain_text("Open the whole address")


def test_nothing_is_learned_without_the_option(aozhou):
    status, text = ask(aozhou, "/api/learn", {"source": "shi", "target": "is"})
    assert status == 422 and "without --learn" in text


def test_no_request_names_a_file(aozhou):
    for path in ("/aozhou.irtg", "/../server.py", "/%2e%2e/server.py", "/api/describe"):
        assert ask(aozhou, path)[0] == 404
    named = str(aozhou.folder / "ente.irtg")
    for settings in ({"paths": [named]}, {"variant": {"grammar": named}}, {"photograph": named}):
        status, text = ask(aozhou, "/api/translate", {"sentence": "shi", **settings})
        assert status == 422 and "duck" not in text


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"sentence": "shi " * 201}, "at most 200"),
        ({"k": 10_000}, "from 1 to 200 derivations"),
        ({"weights": {"RuleWeight": float("nan")}}, "A weight must be a number"),
        ({"variant": {"grammar": " " * 200_001}}, "200,000 characters"),
        ({"limits": {"pop_limit": 0}}, "The pop limit must be"),
    ],
)
def test_what_is_past_a_limit_is_refused(aozhou, settings, message):
    status, text = ask(aozhou, "/api/translate", settings)
    assert status == 422 and message in text


@pytest.mark.parametrize(("action", "size"), [("translate", 5 << 20), ("upload", 33 << 20)])
def test_a_large_request_is_refused_unread(aozhou, action, size):
    assert ask(aozhou, f"/api/{action}", {}, **{"Content-Length": size})[0] == 413


def test_long_work_is_stopped_and_the_next_request_answered(root, write, tmp_path):
    text = (root / "grammars/ente.irtg").read_text()
    path = write("ente.irtg", text)
    with contextlib.closing(Worker(Launch((str(path),), {}, None), tmp_path, seconds=1)) as worker:
        # The other direction reads the file again, and reading an empty pipe never ends.
        path.unlink()
        os.mkfifo(path)
        with pytest.raises(Refusal, match="Stopped after"):
            worker.ask("describe", Variant(direction=("en", "de")))
        path.unlink()
        write("ente.irtg", text)
        assert json.loads(worker.ask("describe", Variant(direction=("en", "de"))))["direction"] == ["en", "de"]


def test_the_browser_gets_a_ticket_for_one_visit_and_ctrl_c_leaves_nothing(launch, tmp_path):
    env = {"TMPDIR": str(tmp_path), "BROWSER": "echo"}
    with launch("ente.irtg", opens=True, env=env, stderr=subprocess.PIPE, start_new_session=True) as studio:
        opened = studio.process.stdout.readline().strip()
        assert studio.address.partition("token=")[2] not in opened
        visits = [urllib.request.build_opener(urllib.request.ProxyHandler({})).open(opened).url for _ in range(2)]
        assert visits == [studio.address, f"{studio.origin}/"]
        assert [path.stat().st_mode & 0o777 for path in (studio.folder / "kept").iterdir()] == [0o600]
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
