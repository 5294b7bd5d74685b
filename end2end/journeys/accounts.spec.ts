import { PASSWORD } from "../support/server";
import { button, expect, link, send, signIn, test } from "../support/test";

test("an account is added, uses a token, changes its password, and is disabled", async ({ page, server }) => {
  await server.furnish();
  await signIn(page, "admin");
  await page.goto("/settings/people");
  await send(page, { Name: "member", Password: PASSWORD }, "Add account");
  await expect(link(page, "member")).toBeVisible();

  await signIn(page, "member");
  await expect(link(page, "Settings")).toHaveCount(0);
  expect((await page.goto("/settings"))?.status()).toBe(403);
  await page.goto("/account");
  await send(page, { Label: "laptop" }, "Create a token");
  const token = await page.locator(".secret").innerText();
  expect((await server.fetch("/runs", token)).status).toBe(200);
  await button(page, "Revoke").click();
  await expect(page.getByRole("status")).toContainText("is revoked.");
  expect((await server.fetch("/runs", token)).status).toBe(401);

  const changed = "another long password";
  await page.goto("/account");
  await send(page, { "Current password": PASSWORD, "New password": changed }, "Change password");
  await expect(page.getByRole("status")).toHaveText("Your password is changed.");
  await signIn(page, "member", changed);
  const cookies = await page.context().cookies();

  await signIn(page, "admin");
  await page.goto("/settings/people/member");
  await button(page, "Disable, and end its sessions").click();
  await expect(button(page, "Enable")).toBeVisible();
  await page.context().addCookies(cookies);
  await page.goto("/");
  await send(page, { Name: "member", Password: changed }, "Sign in");
  await expect(page.getByRole("alert")).toHaveText("The name or the password is wrong.");
});
