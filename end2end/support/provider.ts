// A real OpenID Connect provider, the `oidc-provider` library. Like Okta and Authelia, it gives a person's address
// and groups only at UserInfo.
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import OidcProvider from "oidc-provider";
import { OIDC_SECRET } from "./server";

export class Provider {
  /** Who is taken to have signed in and consented. Their address is NAME@example.com. */
  person = "";
  readonly groups = new Map<string, string[]>();
  private readonly server = createServer();

  get url() {
    return `http://127.0.0.1:${(this.server.address() as AddressInfo).port}`;
  }

  async start(callback: string) {
    await once(this.server.listen(0, "127.0.0.1"), "listening");
    const provider = new OidcProvider(this.url, {
      clients: [{ client_id: "empanel", client_secret: OIDC_SECRET, redirect_uris: [callback] }],
      claims: { email: ["email", "email_verified"], profile: ["preferred_username"], groups: ["groups"] },
      features: { devInteractions: { enabled: false } },
      findAccount: (_, sub) => ({
        accountId: sub,
        claims: () => ({ sub, email: `${sub}@example.com`, email_verified: true, groups: this.groups.get(sub) ?? [] }),
      }),
    });
    const answer = provider.callback();
    this.server.on("request", (request, response) => {
      if (!request.url?.startsWith("/interaction/")) return void answer(request, response);
      const grant = new provider.Grant({ accountId: this.person, clientId: "empanel" });
      grant.addOIDCScope("openid email profile groups");
      void grant.save().then((grantId) => {
        const result = { login: { accountId: this.person }, consent: { grantId } };
        return provider.interactionFinished(request, response, result);
      });
    });
  }

  stop() {
    this.server.close().closeAllConnections();
  }
}
