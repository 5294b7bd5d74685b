"""Just enough of a Language Server Protocol client to ask for symbols and uses."""

import json
import queue
import subprocess
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

Json = dict[str, Any]

PATIENCE_SECONDS = 300
CAPABILITIES = {
    "textDocument": {"documentSymbol": {"hierarchicalDocumentSymbolSupport": True}},
    "window": {"workDoneProgress": True},
    "experimental": {"serverStatusNotification": True},
}
# ContentModified and ServerCancelled, which both ask the client to try again.
TRY_AGAIN = (-32801, -32802)


class Server:
    def __init__(self, command: list[str], root: Path, language_id: str) -> None:
        self.root = root
        self.language_id = language_id
        self.process = subprocess.Popen(
            command,
            cwd=root,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        self.inbox: queue.Queue[Json | None] = queue.Queue()
        self.last_id = 0
        threading.Thread(target=self.listen, daemon=True).start()

    def initialize(self, options: Json) -> None:
        folder = {"uri": self.root.as_uri(), "name": self.root.name}
        self.request(
            "initialize",
            processId=None,
            rootUri=folder["uri"],
            workspaceFolders=[folder],
            capabilities=CAPABILITIES,
            initializationOptions=options,
        )
        self.notify("initialized")

    def stop(self) -> None:
        self.notify("exit")
        try:
            self.process.wait(5)
        except subprocess.TimeoutExpired:
            self.process.kill()

    @contextmanager
    def opened(self, path: str, text: str) -> Iterator[Json]:
        """Has the server see `text` in place of the file."""
        document = {"uri": (self.root / path).as_uri()}
        content = {"languageId": self.language_id, "version": 1, "text": text}
        self.notify("textDocument/didOpen", textDocument=document | content)
        yield document
        self.notify("textDocument/didClose", textDocument=document)

    def request(self, method: str, **params: Any) -> Any:
        for _ in range(20):
            self.last_id += 1
            self.send({"id": self.last_id, "method": method, "params": params})
            reply = self.wait_for(
                lambda reply: "method" not in reply and reply["id"] == self.last_id
            )
            if "error" not in reply:
                return reply.get("result")
            if reply["error"]["code"] not in TRY_AGAIN:
                break
        raise RuntimeError(f"{method} failed: {reply['error']}")

    def notify(self, method: str, **params: Any) -> None:
        self.send({"method": method, "params": params})

    def wait_for(self, is_wanted: Callable[[Json], bool]) -> Json:
        while message := self.inbox.get(timeout=PATIENCE_SECONDS):
            if "method" in message and "id" in message:
                # A server waits for answers to its own requests.
                self.send({"id": message["id"], "result": None})
            if is_wanted(message):
                return message
        raise RuntimeError(f"{self.process.args!r} stopped")

    def send(self, message: Json) -> None:
        assert self.process.stdin
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
        self.process.stdin.flush()

    def listen(self) -> None:
        assert self.process.stdout
        length = 0
        while header := self.process.stdout.readline():
            if header.lower().startswith(b"content-length:"):
                length = int(header.split(b":")[1])
            elif not header.strip():
                self.inbox.put(json.loads(self.process.stdout.read(length)))
        self.inbox.put(None)
