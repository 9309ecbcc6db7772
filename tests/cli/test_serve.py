"""The server, through a real client and plain HTTP on loopback."""

import contextlib
import http.client
import json
import os
import socket
import subprocess
import urllib.parse
from concurrent.futures import ThreadPoolExecutor

import pytest
from libretranslatepy import LibreTranslateAPI

import vanda_py as vp

DIRECTION = {"source": "de", "target": "en"}


@contextlib.contextmanager
def serving(program, *arguments, **environment):
    command = [program, "serve", *map(str, arguments), "--port", "0", "--jobs", "1"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, text=True, env=os.environ | environment, **pipes) as process:
        try:
            announcement = process.stdout.readline()
            assert announcement, process.stderr.read()
            process.url = announcement.split()[2]
            yield process
        finally:
            process.kill()


def ask(server, path, fields=None, body=None, **headers):
    connection = http.client.HTTPConnection(urllib.parse.urlsplit(server.url).netloc, timeout=120)
    with contextlib.closing(connection):
        body = body if fields is None else json.dumps(fields)
        connection.request(
            "GET" if body is None else "POST", path, body, {"Content-Type": "application/json"} | headers
        )
        response = connection.getresponse()
        return response.status, json.loads(response.read()) if "json" in response.headers["content-type"] else None


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    for name, rules in {"de": ["rot ||| red", "rot ||| crimson ||| F=1"], "fr": ["rouge ||| red"]}.items():
        (folder / "table").write_text("".join(f"[X] ||| {rule}\n" for rule in rules))
        weights = {"PassThrough": -5, "Glue": 0, "F": -1}
        vp.Model(vp.load(folder / "table", weights=weights), max_span=15).save(folder / name)
    return [folder / "de", folder / "fr", "--languages", "de", "en", "--languages", "fr", "en"]


@pytest.fixture(scope="module")
def server(program, models):
    with serving(program, *models) as process:
        yield process


def test_a_real_client(server):
    client = LibreTranslateAPI(server.url)
    assert client.translate("rot\n\n rot", "de", "en") == "red\n\n red"
    assert client.translate("rouge", "auto", "en") == "red"
    assert client.detect("rot neu") == [{"confidence": 50, "language": "de"}]
    assert client.languages()[:2] == [
        {"code": "de", "name": "German", "targets": ["en"]},
        {"code": "en", "name": "English", "targets": []},
    ]


def test_lists_alternatives_and_html(server):
    assert ask(server, "/health") == (200, {"status": "ok"})
    assert ask(server, "/translate", {"q": ["rot", ""], "source": "auto", "target": "en", "alternatives": "1"})[1] == {
        "translatedText": ["red", ""],
        "alternatives": [["crimson"], []],
        "detectedLanguage": [{"confidence": 100, "language": "de"}] * 2,
    }
    page = {"q": '<a title="rot">rot</a> &lt;b&gt; rot', "format": "html", **DIRECTION}
    assert ask(server, "/translate", page)[1] == {"translatedText": '<a title="red">red</a> &lt;b&gt; red'}
    parts = "".join(
        f'--b\r\nContent-Disposition: form-data; name="{name}"\r\n\r\n{value}\r\n'
        for name, value in {"q": "rot", **DIRECTION}.items()
    )
    form = {"Content-Type": "multipart/form-data; boundary=b"}
    assert ask(server, "/translate", body=parts + "--b--\r\n", **form) == (200, {"translatedText": "red"})


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"q": ""}, "missing q"),
        ({"q": 7}, "q"),
        ({"target": "xx"}, "not supported"),
        ({"format": "pdf"}, "format"),
        ({"alternatives": 10**6}, "alternatives"),
        ({"q": "rot " * 3000}, "exceeds text limit"),
        ({"q": ["rot"] * 1001}, "1000"),
        ({"q": "\ud800"}, "Invalid request"),
    ],
)
def test_a_bad_request_gets_a_reason(changes, message, server):
    status, answer = ask(server, "/translate", {"q": "rot", **DIRECTION} | changes)
    assert (status, message in answer["error"]) == (400, True)


def test_a_typed_prefix_is_completed(server):
    assert ask(server, "/complete", {"q": "rot rot", "prefix": "cri", **DIRECTION})[1] == {
        "translatedText": "crimson red"
    }


def test_a_large_body_is_refused_unread(server):
    assert ask(server, "/translate", body="", **{"Content-Length": str(2 << 20)})[0] == 413


def test_pages_of_other_origins_and_unasked_suggestions_are_refused(server):
    request = {"q": "rot", "s": "blue", **DIRECTION}
    assert ask(server, "/translate", request, Origin="https://page.example")[0] == 403
    assert ask(server, "/translate", request, Host="page.example")[0] == 403
    assert ask(server, "/suggest", request)[0] == 403


def test_a_key_a_time_limit_and_a_silent_log(program, models):
    with serving(program, *models, "--timeout", "3", VANDA_API_KEY="sesame") as server:
        address = urllib.parse.urlsplit(server.url)
        with socket.create_connection((address.hostname, address.port), timeout=60) as slow:
            slow.sendall(b"POST /translate HTTP/1.1\r\nHost: a\r\nContent-Type: text/json\r\nContent-Length: 9\r\n\r\n")
            assert LibreTranslateAPI(server.url, "sesame").translate("geheim rot", "de", "en") == "geheim red"
            assert slow.recv(12) == b"HTTP/1.1 503"
        request = {"q": "geheim", **DIRECTION}
        assert [ask(server, "/translate?q=geheim", request | key)[0] for key in ({}, {"api_key": "ä"})] == [400, 403]
        server.terminate()
        assert "geheim" not in "".join(server.communicate())


def test_another_address_needs_a_key(vanda, models):
    assert "VANDA_API_KEY" in vanda("serve", *models, "--host", "0.0.0.0", status=2, VANDA_API_KEY="").stderr


@pytest.mark.filterwarnings("ignore::vanda_py.VandaWarning")
def test_every_acknowledged_suggestion_is_used_at_once_and_outlives_a_kill(program, root, tmp_path):
    corpus = vp.read_corpus(root / "grammars/memory.tmx")
    vp.train(*corpus[:2], tokenize=corpus.languages, recipe=vp.Recipe(rounds=0), jobs=1).save(tmp_path / "model")
    lessons = {f"Rule {n}:\nkeep it short.": f"Regel {n}:\nkurz!" for n in range(12)}
    with serving(program, tmp_path / "model", "--learn") as server:

        def teach(source):
            request = {"q": source, "s": lessons[source], "source": "en", "target": "de"}
            return ask(server, "/suggest", request)[0], ask(server, "/translate", request)[1]["translatedText"]

        with ThreadPoolExecutor(4) as clients:
            assert list(clients.map(teach, lessons)) == [(200, target) for target in lessons.values()]
        page = {"q": '<p>The <a href="x">file</a> is locked.', "format": "html", "source": "en", "target": "de"}
        assert ask(server, "/translate", page)[1]["translatedText"] == '<p>Die <a href="x">Datei</a> ist gesperrt.'
    decoder = vp.load_model(tmp_path / "model").decoder()
    assert list(map(decoder.translate, lessons)) == list(lessons.values())
