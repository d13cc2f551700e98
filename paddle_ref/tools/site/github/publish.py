"""What each of GitHub's events does to the published sites and to a pull request's comment.

A preview was built by code that nobody has reviewed. It is only ever copied, and which pull request
it belongs to is decided by GitHub's own records.
"""

import contextlib
import json
import os
import re
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.request import urlopen

from paddle_ref.core.errors import InvalidArgument, unknown
from paddle_ref.tools.site.github.api import ATTEMPTS, GitHub, GitHubError
from paddle_ref.tools.site.github.branch import publish_folder, published_names
from paddle_ref.tools.site.preview.comment import MARKER, as_text, preview_comment, status_comment

BOT = "github-actions[bot]"
MOST_SUMMARY_BYTES = 10 * 2**20
Json = Mapping[str, Any]


@dataclass(frozen=True)
class Publisher:
    github: GitHub
    repository: Path  # a trusted checkout, whose `origin` can be pushed to
    patience: float = 600.0  # seconds to wait for a published page to answer

    def on_push(self, event: Json, site: Path) -> str:
        branch = event["ref"].removeprefix("refs/heads/")
        if branch != "main" and not branch.startswith("release/"):
            raise InvalidArgument(f"Only main and release/* are published, not {event['ref']}.")
        if not (site / "en" / "index.html").is_file():
            raise InvalidArgument(f"{site} holds no built site.")
        self._publish(branch, site, event["after"])
        return f"Published {branch}."

    def on_workflow_run(self, event: Json, preview: Path) -> str:
        """A run of the preview's workflow also ends when a pull request is closed."""
        return f"{self.on_preview_built(event, preview)}\n{self.remove_closed()}"

    def remove_closed(self, *_: object) -> str:
        """Remove every preview whose pull request is not open, so a missed event does no harm."""
        names = published_names(self.repository)
        shown = {int(name[3:]) for name in names if re.fullmatch(r"pr-[1-9]\d*", name)}
        closed = shown - {pull["number"] for pull in self.github.each("pulls")}
        return "\n".join(map(self._remove, sorted(closed))) or "No preview is left to remove."

    def _remove(self, number: int) -> str:
        try:
            return self.on_closed({"pull_request": {"number": number}})
        except GitHubError as error:
            if error.status not in (403, 404, 410):  # locked or deleted, so it takes no comment
                raise
            self._publish(f"pr-{number}", None)
            return f"Pull request {number} has no preview now, and could not be told: {error}"

    def on_preview_built(self, event: Json, preview: Path) -> str:
        run = event["workflow_run"]
        pulls = [pull for pull in self.github.each("pulls") if _is_built_by(pull, run)]
        summary = _summary(preview)
        # One branch may have a pull request to main and another to a release.
        named = [pull for pull in pulls if pull["number"] == summary.get("pr")]
        pulls = named or [pull for pull in pulls if not self._is_current(pull)]
        if not pulls or run["conclusion"] in ("cancelled", "skipped"):
            return "This build is of no open pull request's latest commit."
        return "\n".join(self._show(pull, run, preview, summary) for pull in pulls)

    def on_closed(self, event: Json, _: Path | None = None) -> str:
        number = int(event["pull_request"]["number"])
        if self.github.call("GET", f"pulls/{number}")["state"] == "open":
            return f"Pull request {number} is open again."
        text = (
            "The pull request is closed, and its preview is removed. 拉取请求已关闭，预览已删除。"
        )
        return self._withdraw(number, text)

    def _show(self, pull: Json, run: Json, preview: Path, summary: Json) -> str:
        number, commit = pull["number"], run["head_sha"]
        site = self.github.call("GET", "pages")["html_url"].rstrip("/")
        url, stamp = f"{site}/pr-{number}/", f"{commit} {run['id']} {run.get('run_attempt', 1)}"
        try:
            if (summary.get("pr"), summary.get("commit")) != (number, commit):
                raise InvalidArgument("It left no preview of this commit.")
            comment = preview_comment(summary, url, pull["title"], pull["body"] or "")
            self._publish(f"pr-{number}", preview, stamp)
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            failed = f"The preview of {commit[:7]} failed to build. {commit[:7]} 的预览构建失败。"
            return self._withdraw(
                number, f"❌ {failed}\n\n{as_text(error)} [Log / 日志]({run['html_url']})"
            )

        answers = self._answers(f"{url}stamp.txt", stamp)
        now = self.github.call("GET", f"pulls/{number}")
        if now["state"] != "open":  # closed while we worked, perhaps before our push
            return self.on_closed({"pull_request": now})
        if now["head"]["sha"] != commit:
            return f"Pull request {number} has a newer commit, whose build will comment."
        if not answers:
            late = "The preview is pushed, but does not answer yet. Run this job again."
            self._comment(
                number, status_comment(f"{late} 预览已推送，但尚无法访问，请重新运行此任务。")
            )
            raise GitHubError(f"{url} did not answer within {self.patience:.0f} seconds.", None)
        self._comment(number, comment)
        return f"Published {url}"

    def _is_current(self, pull: Json) -> bool:
        """Whether our comment already announces a preview of its latest commit."""
        commit = as_text(pull["head"]["sha"][:7])
        return any(commit in comment["body"] for comment in self._our_comments(pull["number"]))

    def _our_comments(self, number: int) -> list[Json]:
        """Anyone can type the marker, so the author counts."""
        comments = self.github.each(f"issues/{number}/comments")
        return [
            c for c in comments if (c["user"] or {}).get("login") == BOT and MARKER in c["body"]
        ]

    def _withdraw(self, number: int, text: str) -> str:
        self._comment(number, status_comment(text))  # first, so that no link is ever dead
        self._publish(f"pr-{number}", None)
        return f"Pull request {number} has no preview now."

    def _publish(self, name: str, source: Path | None, stamp: str = "") -> None:
        publish_folder(self.repository, name, source, stamp)
        # A push with a workflow's token may start no build. If this fails, waiting will show it.
        with contextlib.suppress(GitHubError):
            self.github.call("POST", "pages/builds")

    def _answers(self, url: str, stamp: str) -> bool:
        """Whether the host serves this very build. The query gets past its cache."""
        deadline = time.monotonic() + self.patience
        while True:
            with (
                contextlib.suppress(OSError),
                urlopen(f"{url}?{time.time_ns()}", timeout=30) as page,
            ):
                if page.read(200) == stamp.encode():
                    return True
            if time.monotonic() > deadline:
                return False
            time.sleep(self.github.pause)

    def _comment(self, number: int, body: str) -> None:
        """Update our one comment, or make it."""
        for attempt in range(1, ATTEMPTS + 1):
            ours = self._our_comments(number)
            try:
                if ours:
                    self.github.call("PATCH", f"issues/comments/{ours[0]['id']}", body=body)
                else:
                    self.github.call("POST", f"issues/{number}/comments", body=body)
                return
            except GitHubError as error:  # look again: it may have arrived, or been deleted
                if attempt == ATTEMPTS or not (error.may_pass or error.status == 404):
                    raise
                time.sleep(self.github.pause)


def publish_from_environment(folder: Path) -> str:
    """Handle the event that started this workflow."""
    names = ("GITHUB_EVENT_NAME", "GITHUB_EVENT_PATH", "GITHUB_API_URL", "GITHUB_REPOSITORY")
    if missing := [name for name in (*names, "GITHUB_TOKEN") if not os.environ.get(name)]:
        raise InvalidArgument(f"This command is for a GitHub workflow; {missing[0]} is not set.")
    event_name, event_path, api_url, repository = (os.environ[name] for name in names)
    publisher = Publisher(GitHub(api_url, repository, os.environ["GITHUB_TOKEN"]), Path.cwd())
    handlers: dict[str, Callable[[Json, Path], str]] = {
        "push": publisher.on_push,
        "workflow_run": publisher.on_workflow_run,
        "schedule": publisher.remove_closed,
        "workflow_dispatch": publisher.remove_closed,
        "pull_request_target": publisher.on_closed,  # the first release's workflow has it
    }
    if event_name not in handlers:
        raise InvalidArgument(unknown("event", event_name, handlers))
    return handlers[event_name](json.loads(Path(event_path).read_bytes()), folder)


def _is_built_by(pull: Json, run: Json) -> bool:
    head = pull["head"]
    origin = (head["sha"], head["ref"], (head["repo"] or {}).get("full_name"))
    return origin == (run["head_sha"], run["head_branch"], run["head_repository"]["full_name"])


def _summary(preview: Path) -> Json:
    path = preview / "preview.json"
    if path.is_symlink() or not path.is_file() or path.stat().st_size > MOST_SUMMARY_BYTES:
        return {}
    with contextlib.suppress(ValueError, RecursionError):
        summary = json.loads(path.read_bytes())
        return summary if isinstance(summary, dict) else {}
    return {}
