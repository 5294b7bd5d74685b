import { readFile } from "node:fs/promises";
import { blocked, harmless } from "../support/samples";
import { button, expect, field, link, send, signIn, test } from "../support/test";

test("browse, page, filter, search and export", async ({ page, server }) => {
  await server.furnish();
  await server.review(blocked);
  await server.review(harmless("Gift cards"));
  await server.review(harmless("=1+1 free", { repo: "acme/offers" }));
  await signIn(page, "admin");
  const titles = page.locator(".runs .title");

  await page.goto("/?limit=2");
  await expect(titles).toHaveText(["=1+1 free", "Gift cards"]);
  await link(page, "Older").click();
  await expect(titles).toHaveText([blocked.title]);
  await expect(link(page, "Older")).toHaveCount(0);

  await field(page, "Verdict").selectOption("merge");
  await button(page, "Filter").click();
  await expect(titles).toHaveText(["=1+1 free", "Gift cards"]);
  await send(page, { Repository: "acme/offers" }, "Filter");
  await expect(titles).toHaveText(["=1+1 free"]);

  await page.goBack();
  await expect(field(page, "Repository")).toHaveValue("");
  await send(page, { Repository: "offers" }, "Filter");
  await expect(field(page, "Repository")).toHaveValue("acme/offers");

  const [download] = await Promise.all([page.waitForEvent("download"), link(page, "Export CSV").click()]);
  const [, ...rows] = (await readFile(await download.path(), "utf8")).trim().split("\n");
  expect(rows).toEqual([expect.stringContaining(",'=1+1 free,ci,done,merge,")]);

  await send(page, { Search: "rewrites" }, "Filter");
  await link(page, "Clear the filters").click();
  await expect(titles).toHaveCount(3);
  await send(page, { Search: "rewrites" }, "Filter");
  await expect(titles).toHaveText([blocked.title]);
});
