"""A pull request's whole life, against a bare repository and a stand-in for GitHub."""

import dataclasses
import json
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
import yaml
from fake_github import REPOSITORY, TOKEN, FakeGitHub
from support import ROOT, cli
from tiny_site import commit, edit, git, make_project, serving, write

from paddle_ref.tools.site.github.api import GitHub, GitHubError
from paddle_ref.tools.site.github.publish import Publisher
from paddle_ref.tools.site.preview.comment import MARKER


class World:
    def __init__(self, folder, github):
        self.folder, self.github, self.jobs = folder, github, 0

    def checkout(self):
        """Each job has a clone of its own."""
        self.jobs += 1
        git(self.folder, "clone", "--quiet", self.github.bare, f"job{self.jobs}")
        return self.folder / f"job{self.jobs}"

    def publisher(self, token=TOKEN):
        return Publisher(GitHub(self.github.address, REPOSITORY, token, 0.01), self.checkout(), 10)

    def push(self, number, sha, base="main"):
        """Open or update a pull request, and give the event of its finished build."""
        fork, branch = {"full_name": "fork/project"}, f"topic{number}"
        self.github.pulls[number] = {
            **{"number": number, "state": "open", "title": "Explain the idea", "body": "Fixes #1"},
            **{"head": {"sha": sha, "ref": branch, "repo": fork}, "base": {"ref": base}},
        }
        run = {"id": 1, "conclusion": "success", "html_url": "https://example.invalid/log"}
        return {
            "workflow_run": run | {"head_sha": sha, "head_branch": branch, "head_repository": fork}
        }

    def artifact(self, number, sha, **changes):
        summary = {
            "pr": number,
            "commit": sha,
            "base": "main",
            "pages": [],
            "findings": [],
            "examples": {},
        }
        files = dict.fromkeys(["en/index.html", "zh/index.html", "changes.html", f"{sha}.txt"], sha)
        write(self.folder / sha, files | {"preview.json": json.dumps(summary | changes)})
        return self.folder / sha

    def show(self, number, sha, **changes):
        event = self.push(number, sha)
        return self.publisher().on_preview_built(event, self.artifact(number, sha, **changes))

    def workflow(self, name, event, *arguments, cwd):
        (self.folder / "event.json").write_text(json.dumps(event))
        settings = {"GITHUB_EVENT_NAME": name, "GITHUB_EVENT_PATH": str(self.folder / "event.json")}
        settings |= {"GITHUB_API_URL": self.github.address, "GITHUB_REPOSITORY": REPOSITORY}
        done = cli("docs", *arguments, cwd=cwd, GITHUB_TOKEN=TOKEN, **settings)
        assert done.returncode == 0, done.stdout + done.stderr

    def published(self):
        return set(git(self.github.bare, "ls-tree", "-r", "--name-only", "gh-pages").splitlines())

    def comment(self, number):
        ours = [
            c for c in self.github.comments if c["on"] == number and "[bot]" in c["user"]["login"]
        ]
        (only,) = ours
        return only["body"]


@pytest.fixture
def world(tmp_path):
    git(tmp_path, "init", "--quiet", "--bare", "--initial-branch=main", "origin.git")
    github = FakeGitHub(tmp_path / "origin.git")
    with serving(github.handler) as github.address:
        yield World(tmp_path, github)
    assert github.dead_links == []


def test_open_push_again_and_close(world):
    for other in range(100, 230):  # ours are not on the first page of either list
        world.push(other, "other")
        world.github.add_comment(7, "someone", f"{MARKER} not ours")
    world.show(7, "aaaaaaa")
    assert "/site/pr-7/zh/index.html" in world.comment(7) and "aaaaaaa" in world.comment(7)
    world.show(7, "bbbbbbb")
    assert "bbbbbbb" in world.comment(7)
    assert {"pr-7/bbbbbbb.txt", ".nojekyll"} <= world.published()
    assert "pr-7/aaaaaaa.txt" not in world.published()

    world.github.pulls[7]["state"] = "closed"
    world.publisher().on_closed({"pull_request": {"number": 7}})
    assert world.published() == {".nojekyll", "index.html"} and "pr-7" not in world.comment(7)


def previews(world):
    return {name.split("/")[0] for name in world.published() if "/" in name}


def test_the_run_that_closing_starts_removes_every_closed_preview(world):
    assert world.publisher().remove_closed() == "No preview is left to remove."  # no branch yet
    for number in (6, 7, 8):
        world.show(number, f"sha{number}")
    event = world.push(7, "sha7")
    event["workflow_run"]["conclusion"] = "skipped"
    world.github.pulls[6]["state"] = world.github.pulls[7]["state"] = "closed"
    world.publisher().on_workflow_run(event, world.folder / "absent")
    assert previews(world) == {"pr-8"} and "/site/pr-8/" in world.comment(8)
    assert "closed" in world.comment(6) and "closed" in world.comment(7)


@pytest.mark.parametrize("event", ["schedule", "workflow_dispatch"])
def test_the_daily_run_removes_previews_of_closed_locked_and_deleted_pull_requests(world, event):
    for number in (5, 6, 7, 8):
        world.show(number, f"sha{number}")
    world.github.pulls[5]["state"] = world.github.pulls[7]["state"] = "closed"
    world.github.faults = [("PATCH", 403, {}, False)]
    del world.github.pulls[6]
    world.workflow(event, {}, "publish", cwd=world.checkout())
    assert previews(world) == {"pr-8"} and "closed" in world.comment(7)


def test_previews_published_at_once_all_survive(world):
    jobs = [
        (world.publisher(), world.push(n, f"sha{n}"), world.artifact(n, f"sha{n}"))
        for n in (1, 10, 11)
    ]
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda job: job[0].on_preview_built(*job[1:]), jobs))
    assert {f"pr-{n}/sha{n}.txt" for n in (1, 10, 11)} <= world.published()
    world.github.pulls[1]["state"] = "closed"
    world.publisher().on_closed({"pull_request": {"number": 1}})
    assert previews(world) == {"pr-10", "pr-11"}


@pytest.mark.parametrize("fault", ["no artifact", "another's number", "nonsense", "a link"])
def test_a_failed_build_says_so_and_leaves_no_stale_link(fault, world):
    world.show(8, "other")
    world.show(7, "good")
    changes = {"another's number": {"pr": 8}, "nonsense": {"pages": [{"docname": 1}]}}
    artifact = world.artifact(7, "bad", **changes.get(fault, {}))
    if fault == "no artifact":
        shutil.rmtree(artifact)
    if fault == "a link":
        (artifact / "link").symlink_to(world.folder / "good")
    world.publisher().on_preview_built(world.push(7, "bad"), artifact)
    assert "failed to build" in world.comment(7) and "/site/" not in world.comment(7)
    assert "pr-8/other.txt" in world.published()
    assert not any(name.startswith("pr-7") for name in world.published())


def test_a_failed_build_spares_the_same_branchs_other_pull_request(world):
    world.show(7, "sha")
    event = world.push(7, "sha")
    world.github.pulls[8] = world.github.pulls[7] | {"number": 8}
    world.publisher().on_preview_built(event, world.folder / "absent")
    assert "/site/pr-7/" in world.comment(7) and "failed to build" in world.comment(8)


def test_an_artifact_is_data_only(world):
    write(world.folder / "sha", {".gitattributes": "* filter=x", ".git/config": ""})
    findings = [["a.md", 1, "name", "</code><script>x</script> [a](b) @all\n# heading" * 500]] * 900
    world.show(7, "sha", findings=findings[:400], base="<h1>")
    assert not any("/.git" in name for name in world.published())
    assert not any(
        text in world.comment(7) for text in ("<script", "<h1>", "[a](b)", "@all", "\n# ")
    )


def test_the_build_of_an_older_commit_changes_nothing(world):
    late = world.push(7, "old")
    world.show(7, "new")
    world.publisher().on_preview_built(late, world.artifact(7, "old"))
    assert "pr-7/new.txt" in world.published() and "<code>new</code>" in world.comment(7)


def test_closing_while_it_is_published_still_removes_it(world):
    world.github.on_page_request = lambda: world.github.pulls[7].update(state="closed")
    world.show(7, "sha")
    assert world.published() == {".nojekyll", "index.html"} and "closed" in world.comment(7)


def test_no_link_is_posted_to_a_page_that_does_not_answer(world):
    world.github.lag = 10**9
    impatient = dataclasses.replace(world.publisher(), patience=0.1)
    with pytest.raises(GitHubError, match="did not answer"):
        impatient.on_preview_built(world.push(7, "sha"), world.artifact(7, "sha"))
    assert "/site/" not in world.comment(7)


def test_passing_errors_are_retried_without_a_second_comment(world):
    world.github.faults = [
        ("GET", 502, {}, False),
        ("GET", 403, {"Retry-After": "0"}, False),
        ("POST", 504, {}, True),
    ]
    world.show(7, "sha")
    assert world.github.faults == [] and "/site/pr-7/" in world.comment(7)


def test_a_lasting_error_is_one_clear_message(world):
    with pytest.raises(GitHubError, match=r"401.*Bad credentials"):
        world.publisher("wrong").on_closed({"pull_request": {"number": 7}})


@pytest.mark.slow
def test_a_cherry_pick_onto_a_release_through_the_real_commands(world):
    root = make_project(world.folder / "project")
    git(root, "init", "--quiet", "--initial-branch=main")
    commit(root, "Start")
    git(root, "branch", "release/2.4")
    write(root, {"design/later.md": "# 1\n"})
    commit(root, "Not for the release")
    edit(root / "design/idea.md", "activation.tanh", "activation.relu")
    fix = commit(root, "Show relu")
    git(root, "push", "--quiet", "--all", world.github.bare)
    git(root, "switch", "--quiet", "--create", "topic9", "release/2.4")
    git(root, "cherry-pick", fix)
    built = world.push(9, git(root, "rev-parse", "HEAD"), base="release/2.4")
    world.github.lag = 0
    workflow = world.workflow

    out, pull = world.folder / "preview", {"pull_request": world.github.pulls[9]}
    workflow("pull_request", pull, "preview", "--pr", 9, "--out", out, cwd=root)
    workflow("workflow_run", built, "publish", out, cwd=world.checkout())
    assert "pr-9/en/design/idea.html" in world.comment(9) and "later" not in world.comment(9)

    for branch in ("main", "release/2.4"):
        job, push = world.checkout(), {"ref": f"refs/heads/{branch}", "after": fix}
        git(job, "switch", "--quiet", branch)
        workflow("push", push, "build", "--version", branch, cwd=job)
        workflow("push", push, "publish", "_build/html", cwd=job)
        assert f"版本：{branch}" in git(
            world.github.bare, "show", f"gh-pages:{branch}/zh/index.html"
        )
    world.github.pulls[9]["state"] = "closed"
    workflow("workflow_run", built, "publish", "absent", cwd=world.checkout())
    assert previews(world) == {"main", "release"}


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not installed")
def test_actionlint_accepts_the_workflows():
    workflows = sorted((ROOT / ".github/workflows").glob("*.yml"))
    done = subprocess.run(["actionlint", *workflows], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


def test_a_pull_requests_code_never_meets_a_secret_or_the_right_to_write():
    for path in (ROOT / ".github/workflows").glob("*.yml"):
        text = path.read_text()
        workflow = yaml.safe_load(text)
        triggers = workflow[True]  # YAML reads the key `on` as true
        assert "pull_request_target" not in triggers  # GitHub blocks it in public repositories
        if "pull_request" in triggers:
            assert workflow["permissions"] == {"contents": "read"}
            assert "secrets." not in text and "github.token" not in text
            assert text.count("persist-credentials: false") == text.count("actions/checkout")
        else:
            assert "head.sha" not in text and "head_sha" not in text
