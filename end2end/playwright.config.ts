import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { defineConfig } from "@playwright/test";

const folders = (process.env.PATH ?? "").split(delimiter);
const executablePath =
  process.env.CHROMIUM ||
  ["chromium", "chromium-browser", "google-chrome"]
    .flatMap((name) => folders.map((folder) => join(folder, name)))
    .find((path) => existsSync(path));
if (!executablePath) throw new Error("No Chromium is on PATH. Install one, or name it in $CHROMIUM.");

export default defineConfig({
  testDir: "journeys",
  workers: 2,
  forbidOnly: true,
  reporter: "list",
  // These only end a hang. No test depends on how long a step takes.
  timeout: 300_000,
  expect: { timeout: 30_000 },
  use: { launchOptions: { executablePath }, actionTimeout: 30_000, screenshot: "only-on-failure" },
});
