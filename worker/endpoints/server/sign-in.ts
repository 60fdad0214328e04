// The console's way through OpenID Connect's code flow. A page may call only its own origin, so the server makes the
// calls to the provider. It holds no secret and keeps nothing: PKCE ties the code to the page that asked for it.

import { Hono } from "hono";
import * as v from "valibot";
import type { Issuer } from "../../../apis/tenancy/issuers.ts";
import { badRequest } from "../../../machinery/status.ts";
import { messageOf } from "../../../machinery/text.ts";
import { endpointOf, fetchDocument } from "../../auth/oidc/discovery.ts";
import type { Call } from "../../contracts/call.ts";
import type { Outbound } from "../../platform/outbound.ts";
import type { ApiCall, ApiEnv } from "../request/call.ts";
import { decodeBody } from "../request/decode.ts";

const text = v.pipe(v.string(), v.maxLength(4096));
const stepSchema = v.object({ issuer: text, code: v.optional(text), verifier: v.optional(text, "") });

async function takeStep(outbound: Outbound, call: ApiCall, issuers: readonly Issuer[]): Promise<Response> {
  const step = v.safeParse(stepSchema, await decodeBody(call, {}));
  const issuer = step.success ? issuers.find(({ url }) => url === step.output.issuer) : undefined;
  if (!step.success || !issuer) throw badRequest("the body must name an issuer that offers a sign-in");
  const { code, verifier } = step.output;
  await call.cluster.confirm();
  try {
    if (!code) {
      const endpoint = await endpointOf(outbound, call, issuer, "authorization_endpoint");
      if (!endpoint.startsWith("https://")) throw new Error("its authorization endpoint is not an https URL");
      return Response.json({ endpoint });
    }
    const form = new URLSearchParams({
      grant_type: "authorization_code",
      code,
      code_verifier: verifier,
      client_id: issuer.publicClientId ?? "",
      redirect_uri: `${call.info.url.origin}/console/`,
    });
    const url = await endpointOf(outbound, call, issuer, "token_endpoint");
    const { id_token: token } = await fetchDocument(
      outbound,
      call,
      issuer,
      url,
      v.object({ id_token: v.string() }, "gave no ID token"),
      form,
    );
    return Response.json({ token }, { headers: { "cache-control": "no-store" } });
  } catch (error) {
    throw badRequest(`the sign-in at ${issuer.url} failed: ${messageOf(error)}`);
  }
}

/** Anyone may ask which providers there are, and take the steps at an issuer that has a `publicClientId`. */
export function signIn(outbound: Outbound, issuersOf: (call: Call) => readonly Issuer[]): Hono<ApiEnv> {
  return new Hono<ApiEnv>().on(["GET", "POST"], "/identity/sign-in", async (c, next) => {
    const call = c.get("call");
    const issuers = issuersOf(call).filter(({ publicClientId }) => publicClientId);
    if (call.request.method === "POST") return issuers.length ? takeStep(outbound, call, issuers) : next();
    const providers = issuers.map(({ url, publicClientId, usernameClaim, groupsClaim }) => ({
      issuer: url,
      clientId: publicClientId,
      // Providers give these claims only to a client that asks for the scope of the same name.
      scopes: ["openid", ...["email", "groups"].filter((claim) => claim === usernameClaim || claim === groupsClaim)],
    }));
    return c.json({ providers });
  });
}
