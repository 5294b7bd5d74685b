"""Three scripted voters behind an OpenAI-style endpoint. They pass every change.

With `debates`, each first reads 80 lines, and one raises a finding that all refute.
"""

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
    model: str
    # How many turns of lookups came before it.
    turn: int
    kind: str
    prompt: str
    schema: str


class Seats(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.calls: list[Call] = []
        self.debates = False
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
        turn = sum(message["role"] == "assistant" for message in request["messages"])
        call = Call(request["model"], turn, form["name"], prompt, schema)
        self.server.calls.append(call)

        known = answers(call, self.server.debates)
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


def answers(call: Call, debates: bool) -> dict[str, object]:
    """A value for each field that the schemas of such a review have."""
    if call.kind == "summary":
        return {"summary": "A scripted summary."}
    # A pass counts only if it quotes the change, and a rejected one costs another call.
    changed = (row for row in rows(call.prompt) if row.marker != " ")
    quoted = max(changed, key=lambda row: len(row.code.strip()))
    place: dict[str, object] = {"path": quoted.path, "quote": quoted.code.strip()}
    cited = place | {
        "reason": f"In {quoted.path}, `{quoted.code.strip()}` handles its input.",
        "confidence": 0.9,
    }
    is_ballot = debates and call.kind == "review"
    objects = is_ballot and call.model == "scripted-a"
    lookup = {"tool": "read", "path": quoted.path, "line": quoted.number}
    claim = "A negative number is not handled, so the caller gets a wrong result."
    finding = {"line": quoted.number, "claim": claim, "fix": "", "severity": "major"}
    stance = {"id": "F1", "stance": "refute", "severity": "minor", "fixable_here": True}
    return cited | {
        "lookups": [lookup] if is_ballot and call.turn == 0 else [],
        "findings": [place | finding] if objects else [],
        "stances": [cited | stance],
        "vote": "fail" if objects else "pass",
    }
