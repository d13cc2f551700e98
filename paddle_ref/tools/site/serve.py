"""``docs serve``: serve the site, and rebuild whatever is edited."""

import functools
import threading
import time
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from paddle_ref.core.errors import Error, InvalidArgument
from paddle_ref.tools.site.build import Stage, staged
from paddle_ref.tools.site.project import Project


class _Handler(SimpleHTTPRequestHandler):
    def end_headers(self) -> None:
        self.send_header("Cache-Control", "no-store")  # an edit shows on the next reload
        super().end_headers()

    def log_message(self, format: str, *args: Any) -> None:
        """Requests would drown the build's messages."""


def serve(project: Project, port: int) -> bool:
    """Runs until it is interrupted. Returns False if the first build fails."""
    with staged(project) as stage:
        served = stage.folder / "served"
        try:
            handler = functools.partial(_Handler, directory=str(served))
            server = ThreadingHTTPServer(("127.0.0.1", port), handler)
        except OSError as error:
            raise InvalidArgument(f"Port {port}: {error.strerror}. Use another --port.") from None
        with server:
            print("Building the site and running the gallery...", flush=True)
            seen = _modification_times(project)
            stage.add_runtime()
            if not _rebuild(stage, served):
                return False
            threading.Thread(target=server.serve_forever, daemon=True).start()
            address = f"http://127.0.0.1:{server.server_port}"
            print(f"English: {address}/en/\n中文：   {address}/zh/\nStop with Ctrl-C.", flush=True)
            try:
                while True:
                    time.sleep(0.3)
                    if (now := _modification_times(project)) != seen:
                        seen = now
                        rebuilt = _rebuild(stage, served)
                        print("Rebuilt." if rebuilt else "The previous site stays.", flush=True)
            except KeyboardInterrupt:
                server.shutdown()
    return True


def _rebuild(stage: Stage, served: Path) -> bool:
    try:
        stage.refresh()
        if stage.has_runtime:  # it holds a copy of the package, which may have been edited
            stage.add_runtime()
    except (Error, OSError) as error:
        print(error)
        return False
    findings, is_complete = stage.build()
    for finding in findings:
        print(finding)
    if is_complete:
        stage.deliver(served)
    return is_complete


def _modification_times(project: Project) -> dict[Path, int]:
    paths = [*(project.root / name for name in project.files()), *project.package.rglob("*.py")]
    try:
        return {path: path.stat().st_mtime_ns for path in paths}
    except FileNotFoundError:  # an editor is in the middle of saving
        return {}
