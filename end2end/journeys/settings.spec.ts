import { harmless } from "../support/samples";
import { button, expect, field, headline, link, send, signIn, test } from "../support/test";

test("a floor is previewed live, saved, governs the next run, and is reverted", async ({ page, server }) => {
  await server.furnish();
  const review = (title: string) => server.review(harmless(title, { confidence: 0.8 }));
  await review("Gift cards");
  await signIn(page, "admin");
  await link(page, "Settings").click();
  const preview = page.locator("#preview");
  await expect(preview).toContainText("0 would flip");

  await page.locator("#field-consensus_confidence-slider").fill("0.85");
  await expect(field(page, "Consensus floor")).toHaveValue("0.85");
  await expect(preview).toContainText("1 would flip");
  await expect(preview.getByRole("row", { name: "Gift cards" })).toContainText(/merge.*hold/);
  await send(page, { "Reason for the change": "Too much gets through." }, "Save");
  await expect(page.getByRole("status")).toContainText("Version 2 governs");
  await page.goto(`/runs/${await review("Wish lists")}`);
  await expect(headline(page)).toHaveText("Held: the panel is not confident enough");

  await page.goto("/settings/history");
  await expect(page.locator(".finding").first().locator(".added")).toContainText(["consensus_confidence = 0.85"]);
  await page.getByText("Go back to version 1").click();
  await send(page, { Reason: "Too much is held." }, "Restore it");
  await expect(page.getByRole("status")).toContainText("Version 3 governs");
  await page.goto(`/runs/${await review("Store credit")}`);
  await expect(headline(page)).toContainText("Merge");
});

test.describe("with JavaScript off", () => {
  test.use({ javaScriptEnabled: false });

  test("the preview is a button, and a refused value is kept and marked", async ({ page, server }) => {
    await server.furnish();
    await server.review(harmless("Gift cards"));
    await signIn(page, "admin");
    await link(page, "Settings").click();
    await send(page, { "Consensus floor": "0.95" }, "Preview");
    await expect(page.locator("#preview")).toContainText("1 would flip");
    await send(page, { Quorum: "9", "Reason for the change": "More eyes." }, "Save");
    await expect(field(page, "Quorum")).toHaveAttribute("aria-invalid", "true");
    await expect(field(page, "Consensus floor")).toHaveValue("0.95");
    await field(page, "Quorum").fill("3");
    await button(page, "Save").click();
    await expect(page.getByRole("status")).toContainText("Version 2 governs");
  });
});
