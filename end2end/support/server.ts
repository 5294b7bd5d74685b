// One `empanel serve` on a ledger of its own.
import { type ChildProcess, execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { expect } from "@playwright/test";
import { diffOf, type Sample } from "./samples";
import { JUDGE, type Seats, VOTERS } from "./seats";

const BINARY = resolve(process.env.EMPANEL ?? join(import.meta.dirname, "../../target/debug/empanel"));
export const PASSWORD = "correct horse battery";
export const OIDC_SECRET = "the secret of this client";

export class Server {
  url = "";
  log = "";
  private process?: ChildProcess;
  private token = "";

  constructor(
    private readonly folder: string,
    private readonly seats: Seats,
  ) {}

  /** None of the developer's own keys or proxies. */
  private get options() {
    return { cwd: this.folder, env: { PATH: process.env.PATH, EMPANEL_DATA: this.folder, OIDC_SECRET } };
  }

  async start() {
    this.process = spawn(BINARY, ["serve", "--listen", "127.0.0.1:0"], this.options);
    this.process.stderr!.on("data", (chunk) => (this.log += chunk));
    await once(this.process, "spawn");
    this.url = await this.printed(/(?<=listening on )\S+(?=\s)/);
  }

  async stop() {
    if (this.process?.kill()) await once(this.process, "exit");
  }

  async printed(pattern: RegExp) {
    await expect.poll(() => this.log).toMatch(pattern);
    return pattern.exec(this.log)![0];
  }

  async command(words: string[], input = "") {
    const running = promisify(execFile)(BINARY, words, this.options);
    running.child.stdin!.end(input);
    return (await running).stdout.trim();
  }

  async git(...words: string[]) {
    await promisify(execFile)("git", ["-c", "user.name=Ada", "-c", "user.email=ada@example.com", ...words], this.options);
  }

  /** Commits the lines that the sample adds, as a file of their own. */
  async commit(sample: Sample, path: string) {
    const added = Object.values(sample.files).flat().filter((line) => line.startsWith("+"));
    this.seats.learn({ ...sample, files: { [path]: added } });
    await writeFile(join(this.folder, path), added.map((line) => `${line.slice(1)}\n`).join(""));
    await this.git("add", path);
    await this.git("commit", "--message", sample.title);
  }

  async addPerson(name: string, role: string) {
    await this.command(["user", "add", name, "--role", role, "--email", `${name}@example.com`], `${PASSWORD}\n`);
  }

  /** Three voters and a judge, an admin called `admin`, and a service called `ci` that `review` submits as. */
  async furnish() {
    const seat = (model: string) => `
      [[seat]]
      model = "${model}"
      role = "${model === JUDGE ? "judge" : "voter"}"
      provider = "openai"
      base_url = "${this.seats.url}"
      context_tokens = 12000
      price = { input = 3.0, output = 15.0 }`;
    const settings = ["[rule]\ncanary_rate = 0.0", ...[...VOTERS, JUDGE].map(seat)].join("\n");
    await writeFile(join(this.folder, "settings.toml"), settings);
    await this.command(["settings", "import", "settings.toml"]);
    await this.addPerson("admin", "admin");
    await this.command(["user", "add", "ci", "--role", "service"]);
    this.token = await this.command(["token", "create", "ci"]);
  }

  /** A POST if there is a body. */
  fetch(path: string, token: string, body?: object) {
    return fetch(`${this.url}/api/v1${path}`, {
      method: body ? "POST" : "GET",
      headers: { authorization: `Bearer ${token}`, "content-type": "application/json" },
      body: JSON.stringify(body),
    });
  }

  async api<T>(path: string, body?: object) {
    const response = await this.fetch(path, this.token, body);
    const text = await response.text();
    expect(response.ok, text).toBe(true);
    return JSON.parse(text) as T;
  }

  async submit(sample: Sample, author_emails: string[] = []) {
    this.seats.learn(sample);
    const { repo = "acme/shop", change, title, description } = sample;
    const body = { repo, change, title, description, diff: diffOf(sample), author_emails };
    return (await this.api<{ id: number }>("/reviews", body)).id;
  }

  async finished(run: number | string) {
    const state = async () => (await this.api<{ state: string }>(`/runs/${run}`)).state;
    await expect.poll(state, { intervals: [50] }).toBe("done");
  }

  async review(sample: Sample, author_emails: string[] = []) {
    const run = await this.submit(sample, author_emails);
    await this.finished(run);
    return run;
  }
}
