import { expect, field, send, signIn, test } from "../support/test";

const MARKUP = `"'></textarea></title></pre><u data-planted>&amp;`;

test("text from people and models stays text", async ({ page, server }) => {
  await server.furnish();
  const [path, quote] = ["<u data-planted>.html", `<p>${MARKUP}</p>`];
  const run = await server.review({
    title: MARKUP,
    description: MARKUP,
    summary: MARKUP,
    files: { [path]: [" <main>", `+${quote}`] },
    defects: [{ by: ["scripted-alder"], claim: `Broken ${MARKUP}`, fix: MARKUP, quote }],
  });
  await server.api(`/runs/${run}/appeals`, { reason: MARKUP });
  await signIn(page, "admin");

  for (const url of ["/", "/appeals", "/audit", `/runs/${run}`]) {
    await page.goto(url);
    await expect(page.getByRole("main")).toContainText(MARKUP);
    await expect(page.locator("[data-planted]")).toHaveCount(0);
  }
  await expect(page).toHaveTitle(`${MARKUP} · Empanel`);
  await expect(page.locator("#findings")).toContainText(`Broken ${MARKUP}`);
  await expect(page.locator("#diff summary")).toContainText(path);
});

test("a refused form keeps what was typed", async ({ page, server }) => {
  await server.furnish();
  await signIn(page, "admin");
  await page.goto("/reviews/new");
  const typed = { Repository: "acme/shop", Title: MARKUP, Description: `\n${MARKUP}\n`, Diff: `no diff\n${MARKUP}` };
  await send(page, typed, "Start the review");
  await expect(page.getByRole("alert")).toBeVisible();
  await expect(field(page, "Diff")).toBeFocused();
  for (const [label, value] of Object.entries(typed)) await expect(field(page, label)).toHaveValue(value);
  await expect(page.locator("[data-planted]")).toHaveCount(0);
});
