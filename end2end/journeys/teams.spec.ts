import { blocked } from "../support/samples";
import { PASSWORD } from "../support/server";
import { button, expect, field, headline, link, send, signIn, test } from "../support/test";

const reason = { "Reason for the change": "Payments has its own code." };
const workflow = { ".github/workflows/ci.yml": ["     steps:", "+      - uses: actions/cache@v4"] };
const change = { repo: "payments/api", change: "cache", title: "Cache packages in CI" };

test("a lead gives a second team its repository, approves a protected path, and reads the overview", async ({ page, server }) => {
  await server.furnish();
  await signIn(page, "admin");
  await page.goto("/settings/people");
  for (const name of ["lead", "outsider"]) {
    await field(page, "Role").selectOption("operator");
    await send(page, { Name: name, Password: PASSWORD }, "Add account");
    await expect(link(page, name)).toBeVisible();
  }
  await link(page, "Add a team").click();
  await send(page, { Name: "payments", Members: "lead", ...reason }, "Save team");
  await link(page, "Repositories").click();
  await send(page, { "Another repository, or a pattern such as team/*": "payments/*" }, "Open its page");
  await link(page, "Who may see and decide").click();
  await send(page, { Readers: "ci", Approvers: "@payment", ...reason }, "Save");
  await expect(page.getByRole("alert")).toContainText("no team is named @payment");
  await send(page, { Approvers: "@payments" }, "Save");
  await expect(page.getByRole("status")).toContainText("Saved");

  const held = await server.review({ ...change, files: workflow });
  await signIn(page, "outsider");
  expect((await page.goto(`/runs/${held}`))?.status()).toBe(404);

  await signIn(page, "lead");
  await page.goto("/appeals?mine=true");
  await expect(page.locator(".queue li")).toHaveText([/Cache packages in CI.*waiting.*you can decide/]);
  await expect(page.getByRole("radio")).toHaveCount(2);
  await page.getByRole("radio", { name: "Approve" }).check();
  await send(page, { Reason: "It only adds a cache." }, "Record the decision");
  await expect(page.getByText("Nothing needs a person")).toBeVisible();

  const pushed = await server.review({ ...change, files: { ...workflow, NOTES: ["+CI is quicker."] } });
  await page.goto(`/runs/${pushed}`);
  await expect(headline(page)).toContainText(/^Merge.*approved its protected files/);

  await link(page, "Overview").click();
  const row = page.getByRole("region", { name: "Holds" }).getByRole("row", { name: "rule.human_paths" });
  await expect(row).toContainText("100% of changes");
  await row.getByRole("link", { name: "1 change" }).click();
  await link(page, change.title).click();
  await expect(page).toHaveURL(`/runs/${held}`);
});

test("an overturn reads as ruled, and offers an admin a line of guidance", async ({ page, server }) => {
  await server.furnish();
  const run = await server.review(blocked);
  await signIn(page, "admin");
  await page.goto(`/runs/${run}`);
  await page.getByRole("radio", { name: "Overturn" }).check();
  await send(page, { Reason: "Names are escaped by the caller." }, "Record the decision");
  await expect(page.locator("#findings .finding > header").first()).toContainText("overturned");
  await page.getByText("Teach the panel from this overturn").click();
  await button(page, "Add to the guidance").click();
  await expect(page.getByText("Added to the guidance of acme/shop")).toBeVisible();
  await page.goto("/settings?repo=acme/shop");
  await expect(field(page, "Guidance")).toHaveValue(/Names are escaped by the caller/);
});
