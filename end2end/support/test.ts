// The fixtures that every journey gets, and the steps that several share.
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test as base, expect, type Page } from "@playwright/test";
import { diffOf, type Sample } from "./samples";
import { Seats } from "./seats";
import { PASSWORD, Server } from "./server";

export { expect };

export const test = base.extend<{ seats: Seats; server: Server }>({
  seats: async ({}, use) => {
    const seats = new Seats();
    await seats.start();
    await use(seats);
    seats.stop();
  },

  server: async ({ seats }, use, info) => {
    const folder = await mkdtemp(join(tmpdir(), "empanel-"));
    const server = new Server(folder, seats);
    try {
      await server.start();
      await use(server);
    } finally {
      await server.stop();
      await rm(folder, { recursive: true });
      await info.attach("server log", { body: server.log });
    }
  },

  baseURL: ({ server }, use) => use(server.url),

  // Chromium reports a breach of the content security policy as a console error.
  page: async ({ page, server }, use) => {
    const faults: string[] = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("console", (message) => {
      const isRefusal = /status of 4\d\d/.test(message.text()) && !message.location().url.includes("/assets/");
      if (message.type() === "error" && !isRefusal) faults.push(message.text());
    });
    page.on("request", (request) => {
      const url = request.url();
      if (!url.startsWith(server.url) && !url.startsWith("data:")) faults.push(`asked for ${url}`);
    });
    await use(page);
    expect(faults).toEqual([]);
  },
});

export const field = (page: Page, label: string) => page.getByLabel(label, { exact: true });
export const link = (page: Page, name: string) => page.getByRole("link", { name, exact: true });
export const button = (page: Page, name: string) => page.getByRole("button", { name, exact: true });
export const headline = (page: Page) => page.locator(".headline");

/** Fills fields by their labels, and presses a button. */
export async function send(page: Page, values: Record<string, string>, name: string) {
  for (const [label, value] of Object.entries(values)) await field(page, label).fill(value);
  await button(page, name).click();
}

export async function signIn(page: Page, name: string, password = PASSWORD) {
  await page.context().clearCookies();
  await page.goto("/sign-in");
  await send(page, { Name: name, Password: password }, "Sign in");
  await expect(button(page, "Sign out")).toBeVisible();
}

/** From the form for a diff. Returns the run's number. */
export async function paste(page: Page, sample: Sample) {
  await send(page, { Repository: "acme/shop", Title: sample.title, Diff: diffOf(sample) }, "Start the review");
  await expect(page).toHaveURL(/\/runs\/\d+$/);
  return page.url().split("/").at(-1)!;
}

/** Drills the latest run, which is `run`, and waits on its page for the result. */
export async function drill(page: Page, run: number) {
  await page.goto("/models");
  await button(page, "Run a drill").click();
  // It may have ended before the page came back.
  await expect(page.getByRole("status")).toContainText(new RegExp(`The drill is queued|was made from run ${run}\\.`));
  await expect(async () => {
    await page.goto(`/runs/${run}`);
    expect(await page.locator("#drills").count()).toBe(1);
  }).toPass({ timeout: 30_000 });
}

/** A forge called `gitea`, at a loopback port that was just given up, so that nothing is behind it. */
export async function addForge(page: Page) {
  const listener = createServer().listen(0, "127.0.0.1");
  await once(listener, "listening");
  const address = `http://127.0.0.1:${(listener.address() as AddressInfo).port}`;
  listener.close();
  await page.goto("/settings/forges");
  await link(page, "Add Gitea or Forgejo").click();
  await send(page, { Address: address, "Reason for the change": "Our code is there." }, "Save forge");
  await expect(page.getByRole("row", { name: "gitea" })).toContainText(address);
}
