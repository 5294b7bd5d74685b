import { AxeBuilder } from "@axe-core/playwright";
import type { Page } from "@playwright/test";
import { fill } from "../support/ledger";
import { blocked, harmless } from "../support/samples";
import { BIRCH, CEDAR } from "../support/seats";
import { addForge, drill, expect, signIn, test } from "../support/test";

/** Every page that an admin sees. Add new ones here. */
const pages = (runs: Awaited<ReturnType<typeof fill>> & { live: number; call: string }) => [
  "/",
  "/reviews/new",
  `/runs/${runs.block}`,
  `/runs/${runs.fixed}`,
  `/runs/${runs.noQuorum}`,
  `/runs/${runs.live}`,
  runs.call,
  `/appeals?run=${runs.held}`,
  `/runs/${runs.held}?label=1`,
  "/models",
  `/models/record?model=${CEDAR}`,
  `/models/evidence?model=${CEDAR}&measure=fell`,
  `/models/compare?model=${CEDAR}&against=${BIRCH}`,
  "/audit",
  "/account",
  "/overview",
  "/overview/runs?figure=cost",
  "/problems",
  "/what-now",
  "/settings",
  "/settings/repos",
  "/settings/access?repo=acme/*",
  "/settings/team",
  "/settings/oidc",
  "/settings?repo=acme/shop",
  "/settings/seats",
  `/settings/seats/edit?seat=voter:${CEDAR}`,
  "/settings/forges",
  "/settings/forges/edit?forge=gitea",
  "/settings/forges/repo",
  "/settings/server",
  "/settings/people",
  "/settings/people/ci",
  "/settings/history",
];

async function inspect(page: Page, url: string, status = 200) {
  expect((await page.goto(url))?.status(), url).toBe(status);
  await page.evaluate(() => document.querySelectorAll("details").forEach((details) => (details.open = true)));
  const looks = [
    { colorScheme: "light", width: 1280 },
    { colorScheme: "dark", width: 360 },
  ] as const;
  for (const { colorScheme, width } of looks) {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 800 });
    // Legacy mode saves opening a second page for each check, and differs only where there are frames.
    const axe = new AxeBuilder({ page }).setLegacyMode().options({ resultTypes: ["violations"] });
    const faults = (await axe.analyze()).violations
      .filter(({ impact }) => impact === "serious" || impact === "critical")
      .map(({ id, nodes }) => `${id}: ${nodes[0]?.html}`);
    expect.soft(faults, `${url} in ${colorScheme}`).toEqual([]);
    const widest = await page.evaluate(() => document.documentElement.scrollWidth);
    expect.soft(widest, `the width of ${url}`).toBeLessThanOrEqual(width);
  }
}

test("every page is accessible in light and dark, and fits a phone", async ({ page, server, seats }) => {
  await inspect(page, await server.printed(/http\S+setup\S+(?=\s)/));
  await inspect(page, "/sign-in");
  await server.furnish();
  await signIn(page, "admin");
  await inspect(page, "/");
  await inspect(page, "/no-such-page", 404);

  const runs = await fill(server);
  await page.goto(`/runs/${runs.parts}`);
  await expect(page.locator(".part").nth(1)).toBeVisible();
  const call = (await page.locator(".calls a").first().getAttribute("href"))!;
  await drill(page, runs.fixed);
  await addForge(page);
  seats.pause(CEDAR);
  const live = await server.submit(harmless("Offer store credit"));
  for (const url of pages({ ...runs, live, call })) await inspect(page, url);
});

test("a backtest shows what was caught, and opens the run", async ({ page, server }) => {
  await server.furnish();
  await signIn(page, "admin");
  await inspect(page, "/backtests");
  await server.git("init");
  await server.commit(harmless("Open the shop"), "shop.py");
  await server.commit(blocked, "orders.py");
  await server.git("revert", "--no-edit", "HEAD");
  await server.commit(harmless("Offer gift cards"), "cards.py");
  await server.commit(harmless("Offer refunds"), "refunds.py");
  for (const last of ["1", "2"]) await server.command(["backtest", "--last", last, "--regressions", "1", "--repo", "acme/shop", "--yes"]);

  await inspect(page, "/backtests");
  await inspect(page, "/backtests/2?against=1");
  await expect(page.getByText("too small to tell").first()).toBeVisible();
  await page.locator('main a[href^="/runs/"]').first().click();
  await expect(page.getByRole("heading", { name: blocked.title })).toBeVisible();
});
