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
  await expect(page.locator(".restoring .removed")).toContainText(["consensus_confidence = 0.85"]);
  await send(page, { Reason: "Too much is held." }, "Restore it");
  await expect(page.getByRole("status")).toContainText("Version 3 governs");
  await page.goto(`/runs/${await review("Store credit")}`);
  await expect(headline(page)).toContainText("Merge");
});

test("two admins edit the rule at once, and neither undoes the other", async ({ page, context, server }) => {
  await server.furnish();
  await server.review({ title: "Sign in", files: { "auth/login.py": ["+TRIES = 3"] } });
  await signIn(page, "admin");
  const second = await context.newPage();
  for (const tab of [page, second]) {
    await tab.goto("/settings");
    await tab.getByText("Paths and other values").click();
  }
  await field(page, "Paths that need a person").fill("billing/, auth/");
  await expect(page.getByRole("row", { name: "auth/" })).toContainText("auth/login.py");
  await send(page, { "Call for a person after": "4", "Reason for the change": "Guard sign-in." }, "Save");
  await expect(page.getByRole("status")).toContainText("Version 2 governs");

  await send(second, { "Call for a person after": "5", "Reason for the change": "More patience." }, "Save");
  await expect(second.getByRole("alert")).toContainText("stuck_after is now 4, and you have 5");
  await field(second, "Reason for the change").press("Enter");
  await expect(second.getByRole("status")).toContainText("Version 3 governs");
  await expect(field(second, "Call for a person after")).toHaveValue("5");
  await expect(field(second, "Paths that need a person")).toHaveValue("billing/\nauth/");
  await second.reload();
  await expect(second.getByRole("status")).toHaveCount(0);
  await page.goto(`/runs/${await server.review({ title: "More tries", files: { "auth/login.py": ["+TRIES = 9"] } })}`);
  await expect(headline(page)).toContainText("Held");
});

test("after a clash, the value that both started from can be saved", async ({ page, context, server }) => {
  await server.furnish();
  await signIn(page, "admin");
  const second = await context.newPage();
  for (const tab of [page, second]) await tab.goto("/settings");
  await send(page, { "Vote floor": "0.6", "Reason for the change": "Stricter." }, "Save");
  await expect(page.getByRole("status")).toContainText("Version 2 governs");
  await send(second, { "Vote floor": "0.7", "Reason for the change": "Stricter still." }, "Save");
  await expect(second.getByRole("alert")).toContainText("is now 0.6, and you have 0.7");
  await send(second, { "Vote floor": "0.5" }, "Save");
  await expect(second.getByRole("status")).toContainText("Version 3 governs");
  await expect(field(second, "Vote floor")).toHaveValue("0.5");
});

test("after Back, the preview is of the values that the form shows", async ({ page, server }) => {
  await server.furnish();
  await server.review(harmless("Gift cards", { confidence: 0.8 }));
  await signIn(page, "admin");
  await page.goto("/settings");
  await field(page, "Consensus floor").fill("0.85");
  await page.locator("#preview").getByRole("link", { name: "Gift cards" }).click();
  await expect(headline(page)).toContainText("Merge");
  await page.goBack();
  await expect(field(page, "Consensus floor")).toHaveValue("0.85");
  await expect(page.locator("#preview")).toContainText("1 would flip");
});

test("a repository sets a value, even the inherited one, and clears it", async ({ page, server }) => {
  await server.furnish();
  await server.review(harmless("Gift cards"));
  await signIn(page, "admin");
  const save = (values: Record<string, string>) => send(page, { ...values, "Reason for the change": "Tuning." }, "Save");
  await page.goto("/settings/repos");
  await link(page, "acme/shop").click();
  await field(page, "Its own value: Quorum").check();
  await save({ "Vote floor": "0.6" });
  await expect(field(page, "Its own value: Vote floor")).toBeChecked();

  await link(page, "Rule").click();
  await expect(field(page, "Vote floor")).toHaveValue("0.5");
  await save({ Quorum: "3", "Consensus floor": "0.8" });
  await link(page, "Repositories").click();
  await expect(page.getByRole("row", { name: "acme/shop" })).toContainText("Quorum, Vote floor");
  await link(page, "acme/shop").click();
  await expect(field(page, "Quorum")).toHaveValue("2");
  await expect(field(page, "Consensus floor")).toHaveValue("0.8");
  await field(page, "Its own value: Quorum").uncheck();
  await save({});
  await expect(field(page, "Quorum")).toHaveValue("3");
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
