// Scripted seats behind an OpenAI-compatible endpoint. They answer from the sample that they find in the prompt.
import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { type Defect, firstAdded, type Sample, type Side } from "./samples";

export const VOTERS = ["scripted-alder", "scripted-birch", "scripted-cedar"] as const;
export const [ALDER, BIRCH, CEDAR] = VOTERS;
export const JUDGE = "scripted-judge";

interface Call {
  model: string;
  messages: { content: string }[];
  response_format: { json_schema: { name: string } };
}

/** The change that the Test button sends. */
const PROBE: Sample = { title: "", files: { "total.py": ["+    return round(sum(prices), 2)"] } };

export class Seats {
  /** How many calls have arrived. */
  calls = 0;
  private readonly samples = [PROBE];
  private readonly paused = new Map<string, Promise<void>>();
  private readonly server = createServer((request, response) => {
    this.reply(request).then(
      (body) => response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(body)),
      // Empanel does not retry a 400.
      (error: Error) => response.writeHead(400).end(JSON.stringify({ error: { message: error.message } })),
    );
  });

  get url() {
    return `http://127.0.0.1:${(this.server.address() as AddressInfo).port}/v1`;
  }

  async start() {
    await once(this.server.listen(0, "127.0.0.1"), "listening");
  }

  stop() {
    this.server.close().closeAllConnections();
  }

  /** The newest sample wins, so that a second push is answered from its own script. */
  learn(sample: Sample) {
    this.samples.unshift(sample);
  }

  /** Keeps a model from answering until the returned function is called. */
  pause(model: string) {
    let resume = () => {};
    this.paused.set(model, new Promise((resolve) => (resume = resolve)));
    return resume;
  }

  private async reply(request: IncomingMessage) {
    if (request.method === "GET") return { data: [...VOTERS, JUDGE].map((id) => ({ id, max_model_len: 32_000 })) };
    const { model, messages, response_format } = (await json(request)) as Call;
    this.calls += 1;
    await this.paused.get(model);
    const prompt = messages.map((message) => message.content).join("\n");
    const content = JSON.stringify(this.answer(model, response_format.json_schema.name, prompt));
    return {
      choices: [{ index: 0, finish_reason: "stop", message: { role: "assistant", content } }],
      usage: { prompt_tokens: Math.ceil(prompt.length / 3), completion_tokens: Math.ceil(content.length / 3) },
    };
  }

  private answer(model: string, kind: string, prompt: string) {
    const files = this.samples.flatMap((sample) =>
      Object.entries(sample.files).map(([path, lines]) => ({ sample, path, quote: firstAdded(lines) })),
    );
    const shown = files.find((file) => prompt.includes(file.quote));
    if (!shown) throw new Error("no script matches this prompt");
    const { sample, path, quote } = shown;
    if (sample.babbling?.includes(model)) return "Looks good to me!";

    const { defects = [], confidence = 0.9 } = sample;
    const citation = (defect?: Defect) => ({ path: defect?.path ?? path, quote: defect?.quote ?? quote });
    const raisedBy = (raiser: string) =>
      defects
        .filter((defect) => defect.by.includes(raiser) && (defect.path ?? path) === path)
        .map((defect) => {
          const { claim, severity = "major", fix = "" } = defect;
          return { ...citation(defect), line: 1, claim, severity, fix };
        });
    const exhibits = prompt
      .split("\n")
      .filter((line) => line.startsWith("{") && line.includes('"claim"'))
      .map((line) => JSON.parse(line) as { id: string; claim: string })
      .map(({ id, claim }) => ({ id, defect: defects.find((defect) => defect.claim === claim) }));

    switch (kind) {
      case "review": {
        const findings = raisedBy(model);
        const serious = findings.find((finding) => finding.severity !== "minor");
        const reason = serious?.claim ?? `The new lines of ${path} do what the title says, and handle their errors.`;
        return { path, quote, reason, findings, vote: serious ? "fail" : "pass", confidence };
      }
      case "debate":
      case "rebuttal":
        return {
          stances: exhibits.map(({ id, defect }) => {
            const moved = kind === "rebuttal" ? defect?.rebuttal?.[model] : undefined;
            const side: Side = defect ? (moved ?? defect.debate?.[model] ?? "confirm") : "refute";
            const reason = side === "confirm" ? (defect?.pro ?? defect?.claim) : defect?.con;
            return {
              id,
              ...citation(defect),
              reason: reason ?? `${path} now guards against it.`,
              stance: side === "refute" ? "refute" : "confirm",
              severity: side === "minor" ? "minor" : (defect?.severity ?? "major"),
              fixable_here: true,
              confidence,
            };
          }),
        };
      case "judge": {
        const defect = exhibits[0]?.defect;
        const ruling = defect?.judge ?? "inconclusive";
        const reason = ruling === "uphold" ? defect?.pro : "It depends on a caller that is not shown.";
        return { ...citation(defect), reason, ruling };
      }
      case "audit":
        return { path, quote, reason: `Checked ${path} in all six domains.`, findings: raisedBy("audit") };
      default:
        return { summary: sample.summary ?? `The change edits ${path}.` };
    }
  }
}
