"""A stand-in for GitHub: its REST API with paging and errors, and Pages, which lags."""

import json
import re
import subprocess
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qs, urlsplit

from tiny_site import git

TOKEN, REPOSITORY = "secret", "owner/project"


class FakeGitHub:
    def __init__(self, bare):
        self.bare, self.address = bare, None
        self.pulls, self.comments = {}, []
        self.faults = []  # (method, status, headers, whether it takes effect), each used once
        self.lag, self.served, self.waiting = 2, None, 0  # a build shows after `lag` requests
        self.on_page_request = lambda: None
        self.dead_links = []  # announced before they answered

    def page(self, path):
        shown = subprocess.run(
            ["git", "-C", self.bare, "show", f"{self.served}:{path}"], capture_output=True
        )
        return None if shown.returncode else shown.stdout

    def answer(self, method, path, body):
        if (method, path) == ("GET", "pages"):
            return 200, {"html_url": f"{self.address}/site/"}
        if (method, path) == ("POST", "pages/builds"):
            self.waiting = self.lag
            return 201, {"status": "queued"}
        if (method, path) == ("GET", "pulls"):
            return 200, [pull for pull in self.pulls.values() if pull["state"] == "open"]
        if found := re.fullmatch(r"pulls/(\d+)", path):
            pull = self.pulls.get(int(found[1]))
            return (200, pull) if pull else (404, {"message": "Not Found"})
        if body and len(body["body"]) > 65536:
            return 422, {"message": "Validation Failed"}
        for link in re.findall(r"/site/([^)]+)", body["body"] if body else ""):
            self.dead_links += [link] if self.page(link) is None else []
        if found := re.fullmatch(r"issues/(\d+)/comments", path):
            if method == "GET":
                return 200, [comment for comment in self.comments if comment["on"] == int(found[1])]
            return 201, self.add_comment(int(found[1]), "github-actions[bot]", body["body"])
        if found := re.fullmatch(r"issues/comments/(\d+)", path):
            self.comments[int(found[1])]["body"] = body["body"]
            return 200, self.comments[int(found[1])]
        return 404, {"message": "Not Found"}

    def add_comment(self, number, login, body):
        self.comments.append(
            {"id": len(self.comments), "on": number, "user": {"login": login}, "body": body}
        )
        return self.comments[-1]

    def handler(self, *arguments):
        return _Handler(self, *arguments)


class _Handler(BaseHTTPRequestHandler):
    def __init__(self, github, *arguments):
        self.github = github
        super().__init__(*arguments)

    def do_GET(self):
        github, url = self.github, urlsplit(self.path)
        if url.path.startswith("/site/"):
            return self.serve_page(url.path.removeprefix("/site/"))
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "null")
        if self.headers["Authorization"] != f"Bearer {TOKEN}":
            return self.reply(401, b'{"message": "Bad credentials"}')
        path = url.path.removeprefix(f"/repos/{REPOSITORY}/")
        if github.faults and github.faults[0][0] == self.command and "builds" not in path:
            _, status, headers, takes_effect = github.faults.pop(0)
            if takes_effect:
                github.answer(self.command, path, body)
            return self.reply(status, b'{"message": "Try later"}', headers)
        status, data = github.answer(self.command, path, body)
        headers = {}
        if isinstance(data, list):
            query = {key: int(values[0]) for key, values in parse_qs(url.query).items()}
            size, page = min(query.get("per_page", 30), 100), query.get("page", 1)
            if page * size < len(data):
                following = f"{github.address}{url.path}?per_page={size}&page={page + 1}"
                headers["Link"] = f'<{following}>; rel="next", <{github.address}/x>; rel="last"'
            data = data[(page - 1) * size : page * size]
        return self.reply(status, json.dumps(data).encode(), headers)

    do_POST = do_PATCH = do_GET

    def serve_page(self, path):
        self.github.on_page_request()
        self.github.waiting -= 1
        if self.github.waiting < 0:
            self.github.served = git(self.github.bare, "rev-parse", "gh-pages")
        content = self.github.page(path)
        self.reply(404 if content is None else 200, content or b"")

    def reply(self, status, content, headers=None):
        self.send_response(status)
        for name, value in {"Content-Length": str(len(content)), **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *arguments):
        pass
