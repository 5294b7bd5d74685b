import { addForge, button, expect, field, link, send, signIn, test } from "../support/test";

test("a forge is added and tested, and gains a repository and a person", async ({ page, server }) => {
  await server.furnish();
  await signIn(page, "admin");
  await addForge(page);
  await link(page, "gitea").click();
  await button(page, "Test, and check branch protection").click();
  await expect(page.getByRole("region", { name: "Test results" })).toContainText("EMPANEL_KEY_GITEA");
  await expect(page.getByRole("row", { name: "appeals" })).toContainText("nobody can decide");

  await link(page, "Forges").click();
  await link(page, "Add a repository").click();
  await field(page, "Mode").selectOption("gate");
  await send(page, { Repository: "acme/shop", "Reason for the change": "Gate the shop." }, "Save repository");
  await expect(page.getByRole("row", { name: "acme/shop" })).toContainText("Publishes the comment and the status.");

  await page.goto("/settings/people/admin");
  await send(page, { Forge: "gitea", "Numeric user id there": "4217" }, "Look up");
  await expect(page.getByText("The id 4217 could not be looked up")).toBeVisible();
  await button(page, "Add this identity").click();
  await expect(page.getByText("Forge identities:")).toContainText("4217 (not proved)");
  await page.goto("/settings/forges/edit?forge=gitea");
  await button(page, "Test, and check branch protection").click();
  await expect(page.getByRole("row", { name: "appeals" })).toContainText("decided by admin");
});
