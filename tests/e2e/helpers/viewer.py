"""Runs `npuprof view`, and asks it what the page would."""

import http.client
import json
import re
import subprocess
import time
from contextlib import closing, contextmanager
from decimal import Decimal
from urllib.parse import parse_qs, urlencode, urlsplit

from helpers.harness import PROJECT, TIMEOUT_SECONDS, binary


class Viewer:
    def __init__(self, url, pid=None):
        self.url, self.pid = url, pid
        self.port = urlsplit(url).port
        (self.token,) = parse_qs(urlsplit(url).query)["token"]

    def request(self, target, body=None, **headers):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=TIMEOUT_SECONDS)
        with closing(connection):
            connection.request("GET" if body is None else "POST", target, body, headers)
            response = connection.getresponse()
            return response, response.read()

    def ask(self, name, body=None, status=200, **query):
        query = {"token": self.token, "input": 0, **query}
        query = {key.rstrip("_"): value for key, value in query.items()}
        response, text = self.request(f"/api/{name}?{urlencode(query)}", body)
        assert response.status == status, text
        assert name != "window" or len(text) < 1 << 20
        return json.loads(text)

    def open(self, input=0, part=""):
        status = self.ask("open", "", input=input, part=part)
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while status["state"] == "loading" and time.monotonic() < deadline:
            time.sleep(0.01)
            status = self.ask("status", input=input)
        return status

    def outline(self, input=0, part=""):
        status = self.open(input, part)
        assert status["state"] == "open", status
        return self.ask("outline", input=input)

    def find(self, name, time=0):
        """The details of the first slice of that name."""
        place = self.ask("next", text=name, whole=1, time=time)
        return self.details(place)

    def details(self, place):
        return self.ask("slice", track=place["track"], lane=place["lane"], row=place["row"])


@contextmanager
def viewing(*arguments, prefix=()):
    command = [*prefix, binary(), "view", *map(str, arguments), "--no-browser"]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdout=pipe, stderr=pipe, encoding="utf-8") as process:
        try:
            url = process.stdout.readline().strip()
            assert url, process.stderr.read()
            yield Viewer(url, process.pid)
        finally:
            process.terminate()
            errors = process.stderr.read()
            assert not re.search("Sanitizer|runtime error:", errors), errors
    assert process.returncode == 0, errors


def play(scenario, viewer, *arguments):
    command = ["node", PROJECT / "web/tests/scenarios.mjs", scenario, viewer.url, *arguments]
    result = subprocess.run(
        command, capture_output=True, encoding="utf-8", timeout=TIMEOUT_SECONDS, check=False
    )
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def number(text):
    return Decimal(text.split()[0].replace(",", ""))
