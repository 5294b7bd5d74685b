"""Three scripted voters behind an OpenAI-style endpoint. They pass every change."""

import json
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from rows import rows

RULE = "[rule]\naudit = true\ncanary_rate = 0.0\n"
SEAT = """
[[seat]]
model = "scripted-{name}"
provider = "openai"
base_url = "http://127.0.0.1:{port}/v1"
role = "voter"
context_tokens = 128000
"""


@dataclass(frozen=True)
class Call:
    kind: str
    prompt: str
    schema: str


class Seats(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.calls: list[Call] = []
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def settings(self) -> str:
        seats = (SEAT.format(name=name, port=self.server_port) for name in "abc")
        return RULE + "".join(seats)


class Handler(BaseHTTPRequestHandler):
    server: Seats

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        form = request["response_format"]["json_schema"]
        prompt = "\n".join(text(message["content"]) for message in request["messages"])
        schema = json.dumps(form["schema"], separators=(",", ":"))
        call = Call(form["name"], prompt, schema)
        self.server.calls.append(call)

        known = answers(call)
        answer = {field: known[field] for field in form["schema"]["properties"]}
        message = {"role": "assistant", "content": json.dumps(answer)}
        choice = {"index": 0, "finish_reason": "stop", "message": message}
        body = json.dumps({"model": request["model"], "choices": [choice]}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        pass


def text(content: str | list[dict[str, str]]) -> str:
    if isinstance(content, str):
        return content
    return "\n".join(part["text"] for part in content)


def answers(call: Call) -> dict[str, object]:
    """A value for each field that a clean review's schemas have."""
    if call.kind == "summary":
        return {"summary": "A scripted summary."}
    # A pass counts only if it quotes the change, and a rejected one costs another call.
    changed = (row for row in rows(call.prompt) if row.marker != " ")
    quoted = max(changed, key=lambda row: len(row.code.strip()))
    return {
        "lookups": [],
        "path": quoted.path,
        "quote": quoted.code.strip(),
        "reason": f"In {quoted.path}, `{quoted.code.strip()}` handles its input.",
        "findings": [],
        "vote": "pass",
        "confidence": 0.9,
    }
