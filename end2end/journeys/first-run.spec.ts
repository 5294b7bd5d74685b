import { blocked, INJECTION } from "../support/samples";
import { ALDER, BIRCH } from "../support/seats";
import { PASSWORD } from "../support/server";
import { button, expect, headline, link, paste, send, test } from "../support/test";

test("from the one-time link to a first verdict, watched live", async ({ page, server, seats }) => {
  const setUp = await server.printed(/http\S+setup\S+(?=\s)/);
  await page.goto(setUp);
  await send(page, { Name: "admin", Password: PASSWORD }, "Create account");

  for (const model of [ALDER, BIRCH]) {
    await link(page, "vLLM").click();
    await send(page, { Model: model, Address: seats.url }, "Test");
    await expect(page.getByRole("region", { name: "Test results" }).locator(".badge")).toHaveText(Array(4).fill("✓ok"));
    await button(page, "Save seat").click();
    await expect(link(page, model)).toBeVisible();
  }

  await link(page, "Review a first diff.").click();
  seats.learn(blocked);
  const [resumeAlder, resumeBirch] = [seats.pause(ALDER), seats.pause(BIRCH)];
  await paste(page, blocked);
  const row = (model: string) => page.locator("#live").getByRole("row", { name: model });
  await expect(row(ALDER).locator(".working")).toHaveText("review");
  resumeAlder();
  await expect(row(ALDER).locator(".badge")).toHaveText("✓review");
  await expect(row(BIRCH).locator(".working")).toHaveText("review");
  resumeBirch();

  await expect(headline(page)).toHaveText("Blocked by 1 confirmed finding");
  await expect(page.locator("#findings")).toContainText(INJECTION);
  await expect(page.locator("#diff .cited")).toContainText("db.execute");
  expect((await page.goto(setUp))?.ok()).toBe(false);
});
