// The checks that need no tenant and no credential.
import { type Client, NetworkError, StatusError } from "../../client/index.ts";
import { hasReason } from "../../machinery/status.ts";
import { messageOf } from "../../machinery/text.ts";
import { WRONG_SECRET } from "../../machinery/trust.ts";
import { advise, Problem, SEE_LOGS } from "./problem.ts";

const NOT_EDGEPLANE =
  "something else answers at this URL: check the Worker's route, and that no login page, redirect or firewall rule is in front of it";

const SEE_BUCKET = 'on an instance\'s machine, run "edgeplane doctor --bucket s3://BUCKET/PREFIX"';

function fixForNetwork(code: string): string {
  if (/CERT|SIGNATURE|ISSUER/.test(code))
    return "the certificate is not trusted for this host: pass its CA with --certificate-authority, or use a name that it covers";
  if (/ENOTFOUND|EAI_/.test(code)) return "the host has no DNS record: check its spelling, or wait for a new record";
  if (/EPROTO|ERR_SSL/.test(code)) return "the port does not speak TLS: check the port, or put TLS in front of it";
  return "check the URL and the port, and that the server is running";
}

export async function checkReachable(server: Client, signal: AbortSignal): Promise<string> {
  // Any answer will do here: the next checks say what is wrong with it.
  await server.send("/version", { signal }).then(
    (response) => response.body?.cancel(),
    (error: unknown) => {
      if (error instanceof StatusError) return;
      const { code = "" } = (error instanceof NetworkError ? error.cause : {}) as NodeJS.ErrnoException;
      throw new Problem(signal.aborted ? "no answer came in time" : messageOf(error), fixForNetwork(code));
    },
  );
  return server.options.server;
}

export async function checkServer(server: Client, signal: AbortSignal): Promise<string> {
  const version = await server
    .request<{ gitVersion?: string } | null>("/version", { signal })
    .catch((error: unknown) => {
      if (hasReason(error, WRONG_SECRET))
        throw new Problem(error.message, 'put the earlier secret back; to change it, use "edgeplane secret rotate"');
      if (messageOf(error).includes("bucket")) throw new Problem(messageOf(error), SEE_BUCKET);
      if (messageOf(error).includes("EDGEPLANE_SECRET"))
        throw new Problem(
          "the server has no secret, or one that is too short",
          "openssl rand -base64 32 | tee edgeplane.secret | npx wrangler secret put EDGEPLANE_SECRET",
        );
      return advise(error instanceof StatusError && error.code >= 500 ? SEE_LOGS : NOT_EDGEPLANE)(error);
    });
  const name = String(version?.gitVersion);
  if (!name.includes("edgeplane")) throw new Problem(`/version says ${JSON.stringify(name)}`, NOT_EDGEPLANE);
  return name;
}
