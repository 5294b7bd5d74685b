import { blocked, firstAdded, harmless, INJECTION } from "../support/samples";
import { ALDER, BIRCH, CEDAR } from "../support/seats";
import { drill, expect, field, headline, link, send, signIn, test } from "../support/test";

/** A harmless change that one seat objects to, and the others clear. */
function maligned(title: string) {
  const sample = harmless(title);
  const quote = firstAdded(sample.files["shop/flags.py"]!);
  const debate = { [ALDER]: "refute", [BIRCH]: "refute" } as const;
  return { ...sample, defects: [{ by: [CEDAR], claim: `${title} is enabled after the freeze.`, quote, debate }] };
}

test("a model's label leads to a finding behind it", async ({ page, server }) => {
  await server.furnish();
  const run = await server.review(maligned("Coupons"));
  for (const title of ["Wish lists", "Gift cards", "Store credit"]) await server.review(maligned(title));
  await signIn(page, "admin");
  await link(page, "Models").click();
  const row = (model: string) => page.getByRole("region", { name: "The scoreboard" }).getByRole("row", { name: model });
  await expect(row(ALDER).getByRole("cell").first()).toContainText("no data");
  await expect(row(CEDAR)).toContainText("0 survived, 4 fell");

  await row(CEDAR).getByRole("link", { name: "confabulator" }).click();
  await expect(page.getByText("Its peers cleared it.")).toHaveCount(4);
  await link(page, "Coupons is enabled after the freeze.").click();
  await expect(page).toHaveURL(`/runs/${run}#F1`);
  await expect(page.locator(":target")).toContainText("Coupons is enabled after the freeze.");
  await expect(page.locator(":target")).toBeInViewport();
});

test("a label overrules the panel on the scoreboard, and leaves the verdict", async ({ page, server }) => {
  await server.furnish();
  const run = await server.review(blocked);
  await signIn(page, "admin");
  await page.goto(`/runs/${run}`);
  await page.getByText("Label this run").click();
  await page.getByRole("radio", { name: "Clean" }).check();
  await page.locator("#label").getByLabel(INJECTION).selectOption("False");
  await send(page, { "Note, such as the defect that was missed": "The caller escapes it." }, "Save the label");
  await expect(page.locator("#label .said")).toContainText(/admin labelled this clean.*The caller escapes it/);
  await expect(headline(page)).toContainText("Block");

  await page.goto(`/models/record?model=${ALDER}`);
  await expect(page.locator("#dissents")).toContainText("0 upheld, 1 overturned");
  await field(page, "Repository").fill("acme/other");
  await field(page, "Repository").press("Enter");
  await expect(page.locator("#dissents").getByText("no data")).toHaveCount(4);
});

test("labels that disagree are refused in sight, and a label is seen and withdrawn", async ({ page, server }) => {
  await server.furnish();
  const run = await server.review(blocked);
  await signIn(page, "admin");
  await page.goto(`/runs/${run}?label=1`);
  const finding = page.locator("#label").getByLabel(INJECTION);
  const standing = page.getByRole("list", { name: "Labels that stand" });
  await page.getByRole("radio", { name: "Clean" }).check();
  await finding.selectOption("Real");
  await send(page, {}, "Save the label");
  await expect(page.getByRole("alert")).toContainText("cannot be clean");
  await expect(page.getByRole("alert")).toBeInViewport();
  await page.getByRole("radio", { name: "Defective" }).check();
  await send(page, {}, "Save the label");
  await expect(standing.getByRole("listitem")).toHaveText([/defective/, /real/]);

  await page.getByText("Change or withdraw labels").click();
  await expect(finding).toHaveValue("real");
  await finding.selectOption("No label");
  await send(page, {}, "Save the label");
  await expect(standing.getByRole("listitem")).toHaveText([/defective/]);
});

test("a drill on demand is scored", async ({ page, server }) => {
  await server.furnish();
  const run = await server.review(blocked);
  await signIn(page, "admin");
  await drill(page, run);
  await expect(page.locator("#drills").getByRole("listitem")).toHaveCount(3);
  await page.goto(`/models/record?model=${BIRCH}`);
  await expect(page.locator("#drills")).toContainText("1 killed, 0 nodded");
});

test("a second click on a drill that has ended pays for no other", async ({ page, server, seats }) => {
  await server.furnish();
  const run = await server.review(blocked);
  await signIn(page, "admin");
  const sent = page.waitForRequest((request) => request.method() === "POST");
  await drill(page, run);
  const [first, calls] = [await sent, seats.calls];

  const headers = { "content-type": "application/x-www-form-urlencoded" };
  const again = await page.request.post(first.url(), { data: first.postData()!, headers });
  expect(await again.text()).not.toContain("The drill is queued");
  expect(seats.calls).toBe(calls);
});
