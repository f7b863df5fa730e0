// A certified OpenID Connect provider for the tests: node server.js PORT REDIRECT_URI STATE_FILE
// The file holds the people, any claims to forge, and how to behave as another provider does.
// Each start makes a new signing key.
import { generateKeyPairSync, randomUUID, sign } from "node:crypto";
import { readFileSync } from "node:fs";
import Provider from "oidc-provider";

const [port, redirectUri, stateFile] = process.argv.slice(2);
const state = () => JSON.parse(readFileSync(stateFile));
const newKey = () => generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey;
const key = newKey();

const provider = new Provider(`http://127.0.0.1:${port}`, {
  clients: [{ client_id: "desk", client_secret: "the desk's secret", redirect_uris: [redirectUri] }],
  jwks: { keys: [{ ...key.export({ format: "jwk" }), kid: randomUUID() }] },
  cookies: { keys: [randomUUID()] },
  pkce: { required: () => true },
  claims: { profile: ["name", "preferred_username"], groups: ["groups"], allatclaims: ["upn", "group"] },
  // Its own pages would fetch a font from another host.
  features: {
    devInteractions: { enabled: false },
    rpInitiatedLogout: {
      logoutSource: (context, form) => (context.body = `${form}<button form="op.logoutForm" name="logout" value="yes">Sign out</button>`),
      postLogoutSuccessSource: (context) => (context.body = "Signed out"),
    },
  },
  renderError: (context, error) => (context.body = error),
  findAccount: (context, sub) => ({ accountId: sub, claims: () => ({ sub, ...state().people[sub] }) }),
  async loadExistingGrant({ oidc }) {
    const grant = new provider.Grant({ accountId: oidc.session.accountId, clientId: "desk" });
    grant.addOIDCScope("openid profile groups allatclaims");
    await grant.save();
    return grant;
  },
});

provider.use(async (context, next) => {
  const { refusedScope, userInfoStatus } = state();
  const { scope, state: sent } = context.query;
  if (context.path === "/auth" && scope?.split(" ").includes(refusedScope)) {
    return context.redirect(`${redirectUri}?error=invalid_scope&error_description=Invalid+scopes&state=${sent}`);
  }
  if (context.path === "/me" && userInfoStatus) return (context.status = userInfoStatus);
  if (!context.path.startsWith("/interaction/")) return next();
  const { who, refuse } = context.query;
  if (!who && !refuse) {
    context.body = `<!doctype html><title>Provider</title><form>
      <label>Who <input name="who"></label><button>Go</button><button name="refuse" value="1">Refuse</button>`;
    return;
  }
  const result = refuse ? { error: "access_denied" } : { login: { accountId: who } };
  context.redirect(await provider.interactionResult(context.req, context.res, result));
});

provider.use(async (context, next) => {
  await next();
  const { forged } = state();
  if (!forged || !context.body?.id_token) return;
  const [header, claims] = context.body.id_token.split(".");
  const all = { ...JSON.parse(Buffer.from(claims, "base64url")), ...forged };
  const changed = Object.fromEntries(Object.entries(all).filter(([, value]) => value !== null));
  const signed = `${header}.${Buffer.from(JSON.stringify(changed)).toString("base64url")}`;
  const signature = sign("sha256", Buffer.from(signed), forged.byAnotherKey ? newKey() : key);
  context.body.id_token = `${signed}.${signature.toString("base64url")}`;
});

provider.listen(port, "127.0.0.1", () => console.log("ready"));
