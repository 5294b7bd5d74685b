import { blocked, diffOf, harmless, INJECTION, mended } from "../support/samples";
import { button, expect, field, link, send, signIn, test } from "../support/test";

test("the timeline has one row for a defect, from its first push to its fix", async ({ page, server }) => {
  await server.furnish();
  const first = await server.review(blocked);
  const second = await server.review({ ...blocked, files: { ...blocked.files, "NOTES": ["+Orders can be listed."] } });
  await signIn(page, "admin");
  const rows = page.getByRole("region", { name: "Defects" }).locator("tbody tr");
  await page.goto(`/runs/${second}`);
  await expect(rows).toHaveText([new RegExp(`blocking.*Raised in run ${first}, and still open`)]);

  const third = await server.review(mended);
  await page.reload();
  await expect(rows).toHaveText([new RegExp(`fixed.*Raised in run ${first}, and fixed in run ${third}`)]);
  await expect(rows).toContainText([INJECTION]);
  await expect(page.locator(".timeline > li")).toHaveCount(3);

  const reverted = await server.review(blocked);
  const last = await server.review(mended);
  await page.reload();
  await expect(rows).toHaveText([new RegExp(`and fixed in run ${last}.*then blocking in run ${reverted}`)]);
});

test("a finding's link and the file list land in sight, clear of the sticky bar", async ({ page, server }) => {
  await server.furnish();
  const padding = Array.from({ length: 40 }, (_, number) => [`z/part_${number}.py`, [`+SIZE = ${number}`]] as const);
  const files = { ...blocked.files, ...Object.fromEntries(padding.map(([path, lines]) => [path, [...lines]])) };
  const run = await server.review({ ...blocked, files });
  await signIn(page, "admin");
  await page.goto(`/runs/${run}`);
  await page.locator("#findings header a").first().click();
  const bar = (await page.getByRole("navigation", { name: "Sections" }).boundingBox())!;
  const line = page.locator("#diff .cited");
  await expect(line).toBeInViewport();
  expect((await line.boundingBox())!.y).toBeGreaterThanOrEqual(bar.y + bar.height);

  await link(page, "z/part_20.py").click();
  await page.locator(":target").getByRole("link", { name: "Next" }).click();
  await expect(page.locator(":target > summary")).toContainText("z/part_21.py");
  await expect(page.locator(":target > summary")).toBeInViewport();
});

test("a pasted diff outlives its session, and a double click makes one run", async ({ page, context, server }) => {
  await server.furnish();
  await signIn(page, "admin");
  await page.goto("/reviews/new");
  await field(page, "Repository").fill("acme/shop");
  await context.clearCookies();
  await send(page, { Title: "Gift cards", Diff: diffOf(harmless("Gift cards")) }, "Start the review");
  await expect(page.getByRole("alert")).toContainText("what you typed is kept");
  await signIn(await context.newPage(), "admin");
  await button(page, "Send it again").dblclick();
  await expect(page).toHaveURL("/runs/1");
  await page.goto("/");
  await expect(page.locator(".runs .title")).toHaveText(["Gift cards"]);
});
