// Signs in at one of the tenant's OpenID Connect providers, by the code flow with PKCE.

import { replaceAddress } from "./route.ts";
import { clientFor, signIn } from "./sessions.ts";

export type Provider = { readonly issuer: string; readonly clientId: string; readonly scopes: readonly string[] };
type Pending = { state: string; verifier: string; tenant: string; issuer: string; back: string };

const PATH = "/identity/sign-in";
const STORAGE_KEY = "edgeplane.sign-in";

function base64url(bytes: Uint8Array): string {
  return bytes.toBase64({ alphabet: "base64url", omitPadding: true });
}

/** None, if there is no such tenant. */
export function providersOf(tenant: string, signal?: AbortSignal): Promise<readonly Provider[]> {
  return clientFor(tenant, "")
    .request<{ providers: Provider[] }>(PATH, { signal })
    .then(
      ({ providers }) => providers,
      () => [],
    );
}

/** `back` is the view to come back to. */
export async function leaveForProvider(
  tenant: string,
  { issuer, clientId, scopes }: Provider,
  back: string,
): Promise<void> {
  const { endpoint } = await clientFor(tenant, "").request<{ endpoint: string }>(PATH, {
    method: "POST",
    body: { issuer },
  });
  const [state, verifier] = [crypto.randomUUID(), base64url(crypto.getRandomValues(new Uint8Array(32)))];
  sessionStorage.setItem(STORAGE_KEY, JSON.stringify({ state, verifier, tenant, issuer, back } satisfies Pending));
  const challenge = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(verifier));
  const url = new URL(endpoint);
  const query = {
    response_type: "code",
    client_id: clientId,
    redirect_uri: `${location.origin}/console/`,
    scope: scopes.join(" "),
    state,
    code_challenge: base64url(new Uint8Array(challenge)),
    code_challenge_method: "S256",
  };
  for (const [name, value] of Object.entries(query)) url.searchParams.set(name, value);
  location.assign(url);
}

/** Does nothing unless this page was loaded by the provider that `leaveForProvider` led to. */
export async function returnFromProvider(): Promise<void> {
  const query = new URLSearchParams(location.search);
  const pending: Pending | null = JSON.parse(sessionStorage.getItem(STORAGE_KEY) ?? "null");
  if (!pending || pending.state !== query.get("state")) return;
  const { tenant, issuer, verifier, back } = pending;
  sessionStorage.removeItem(STORAGE_KEY);
  replaceAddress(back);
  const code = query.get("code");
  if (!code) throw new Error(`${issuer} refused: ${query.get("error_description") ?? query.get("error")}`);
  // One provider must not pass off a code of another's.
  if ((query.get("iss") ?? issuer) !== issuer) throw new Error(`The answer did not come from ${issuer}.`);
  const { token } = await clientFor(tenant, "").request<{ token: string }>(PATH, {
    method: "POST",
    body: { issuer, code, verifier },
  });
  await signIn(tenant, token);
}
