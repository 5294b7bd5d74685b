import type { Page } from "@playwright/test";
import { blocked, harmless, INJECTION } from "../support/samples";
import { BIRCH, CEDAR, VOTERS } from "../support/seats";
import { button, expect, headline, link, paste, send, signIn, test } from "../support/test";

async function overturn(page: Page) {
  await page.getByRole("radio", { name: "Overturn" }).check();
  await send(page, { Reason: "The caller allows only letters." }, "Record the decision");
}

for (const javaScriptEnabled of [true, false]) {
  test.describe(`with JavaScript ${javaScriptEnabled ? "on" : "off"}`, () => {
    test.use({ javaScriptEnabled });

    test("the author is refused, and another operator approves", async ({ page, server, seats }) => {
      await server.furnish();
      await server.addPerson("operator", "operator");
      await signIn(page, "admin");
      await link(page, "Review a diff").click();
      seats.learn(blocked);
      const run = await paste(page, blocked);
      await server.finished(run);
      if (!javaScriptEnabled) await page.reload();

      await expect(page.locator("#decide")).toContainText(/You contributed to this change.*Who can: operator/);
      await expect(button(page, "Record the decision")).toHaveCount(0);
      const form = { decision: "overturn", reason: "It is my own." };
      expect((await page.request.post(`/runs/${run}/decision`, { form })).status()).toBe(403);
      await send(page, { "Why is the panel wrong?": "The term is checked earlier." }, "Appeal");
      await expect(page.locator(".said")).toContainText("admin appealed");

      await signIn(page, "operator");
      await page.getByRole("link", { name: "Inbox" }).click();
      for (const text of [INJECTION, "db.execute", "The term is checked earlier."]) {
        await expect(page.getByRole("article")).toContainText(text);
      }
      await overturn(page);
      await expect(page.getByText("Nothing needs a person")).toBeVisible();
      await page.goto(`/runs/${run}`);
      await expect(headline(page)).toContainText("Approved by a person");
      await link(page, "Audit log").click();
      await expect(page.getByRole("row", { name: "overturned" })).toContainText("The caller allows only letters.");
    });
  });
}

test("pasting a reviewed diff is no second draw", async ({ page, server, seats }) => {
  await server.furnish();
  await server.review(blocked);
  const calls = seats.calls;
  await signIn(page, "admin");
  await link(page, "Review a diff").click();
  await paste(page, blocked);
  await expect(page.locator(".banner")).toContainText("This content was reviewed before");
  expect(seats.calls).toBe(calls);
});

test("a hold says which calls failed, and is tried again from the inbox", async ({ page, server, seats }) => {
  await server.furnish();
  await server.review(harmless("Gift wrapping", { babbling: [BIRCH, CEDAR] }));
  await signIn(page, "admin");
  await page.goto("/appeals");
  await expect(page.locator(".unanswered")).toContainText(`${BIRCH}, ${CEDAR}`);
  seats.learn(harmless("Gift wrapping"));
  await button(page, "Try again").click();
  await expect(headline(page)).toContainText("Merge");
});

test("a defect that every seat raises shows one debate, and the rest unfold", async ({ page, server }) => {
  await server.furnish();
  const run = await server.review({ ...blocked, defects: [{ ...blocked.defects![0]!, by: [...VOTERS] }] });
  await signIn(page, "admin");
  await page.goto(`/runs/${run}`);
  const voices = page.locator("#findings .voice:visible");
  await expect(voices).toHaveCount(3);
  await page.locator("#F2 > summary").click();
  await expect(voices).toHaveCount(6);
  await expect(page.locator("#diff .note")).toHaveCount(1);
});
