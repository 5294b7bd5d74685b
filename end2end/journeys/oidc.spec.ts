import { Provider } from "../support/provider";
import { expect, test } from "../support/test";

test("an address and a group that only UserInfo gives each earn their role", async ({ context, server }) => {
  await server.furnish();
  const provider = new Provider();
  await provider.start(`${server.url}/sign-in/-/oidc/callback`);
  try {
    const oidc = `
      [server]
      public_url = "${server.url}"
      [oidc]
      issuer = "${provider.url}"
      client_id = "empanel"
      client_secret_env = "OIDC_SECRET"
      members = ["max@example.com"]
      operators = ["group:reviewers"]`;
    await server.command(["settings", "import", "-"], (await server.command(["settings", "export"])) + oidc);
    provider.groups.set("olga", ["reviewers"]).set("otto", ["sales"]);

    const page = await context.newPage();
    for (const [person, heading] of [["max", "History"], ["olga", "History"], ["otto", "Not allowed"]] as const) {
      provider.person = person;
      await context.clearCookies();
      await page.goto("/sign-in");
      await page.getByRole("link", { name: "Sign in through" }).click();
      await expect(page.getByRole("heading", { level: 1 })).toHaveText(heading);
    }
    const accounts = await server.command(["user", "list"]);
    expect(accounts).toContain("max\tmember");
    expect(accounts).toContain("olga\toperator");
    expect(accounts).not.toContain("otto");
  } finally {
    provider.stop();
  }
});
