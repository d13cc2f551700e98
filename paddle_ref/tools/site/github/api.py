"""The few calls of GitHub's REST API that publishing needs."""

import json
import re
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any
from urllib.error import HTTPError
from urllib.request import Request, urlopen

from paddle_ref.core.errors import Error

ATTEMPTS, LONGEST_WAIT = 4, 120


class GitHubError(Error):
    def __init__(self, message: str, status: int | None) -> None:
        super().__init__(message)
        self.status = status  # None if no answer came

    @property
    def may_pass(self) -> bool:
        return self.status is None or self.status >= 500


@dataclass(frozen=True)
class GitHub:
    api_url: str
    repository: str
    token: str
    pause: float = 2.0  # seconds before a second try

    def call(self, method: str, path: str, **body: Any) -> Any:
        return self._send(method, self._address(path), body)[0]

    def each(self, path: str) -> Iterator[Any]:
        """The items of a list, over all its pages."""
        address = f"{self._address(path)}?per_page=100"
        while address.startswith(f"{self.api_url}/"):  # the token goes to no other host
            items, links = self._send("GET", address, {})
            yield from items
            address = "".join(re.findall(r'<([^>]+)>;\s*rel="next"', links))

    def _address(self, path: str) -> str:
        return f"{self.api_url}/repos/{self.repository}/{path}"

    def _send(self, method: str, address: str, body: dict[str, Any]) -> tuple[Any, str]:
        request = Request(address, json.dumps(body).encode() if body else None, method=method)
        request.add_header("Accept", "application/vnd.github+json")
        request.add_header("Content-Type", "application/json")
        request.add_unredirected_header("Authorization", f"Bearer {self.token}")
        for attempt in range(1, ATTEMPTS + 1):
            try:
                with urlopen(request, timeout=30) as answer:
                    return json.loads(answer.read() or "null"), answer.headers.get("Link", "")
            except HTTPError as refusal:
                said = " ".join(refusal.read(300).decode(errors="replace").split())
                message = f"GitHub answered {method} {address} with {refusal.code}: {said}"
                error, wait = GitHubError(message, refusal.code), _rate_limit_wait(refusal)
            except OSError as problem:
                error, wait = GitHubError(f"GitHub did not answer {address}: {problem}", None), None
            # A POST that failed on the way back may have taken effect, so it is not repeated.
            if wait is None and error.may_pass and method != "POST":
                wait = self.pause * attempt
            if wait is None or wait > LONGEST_WAIT or attempt == ATTEMPTS:
                break
            time.sleep(wait)
        raise error


def _rate_limit_wait(refusal: HTTPError) -> float | None:
    headers = refusal.headers
    if refusal.code in (403, 429) and headers.get("Retry-After", "").isdecimal():
        return float(headers["Retry-After"])
    if refusal.code in (403, 429) and headers.get("X-RateLimit-Remaining") == "0":
        return max(float(headers.get("X-RateLimit-Reset", 0)) - time.time(), 0) + 1
    return None
