import { messageOf } from "../../machinery/text.ts";

/** A failed check, with what to do about it. */
export class Problem extends Error {
  readonly fix: string;

  constructor(message: string, fix: string) {
    super(message);
    this.fix = fix;
  }
}

/** For `.catch`: the fix that goes with the status of a refusal, or else the usual one. */
export function advise(usual: string, byStatus: Readonly<Record<number, string>> = {}): (error: unknown) => never {
  return (error) => {
    if (error instanceof Problem) throw error;
    throw new Problem(messageOf(error), byStatus[(error as { code: number }).code] ?? usual);
  };
}

export const SEE_LOGS = 'read the server\'s log: "npx wrangler tail" on Cloudflare';

export function adviseOnAccess(error: unknown): never {
  return advise(SEE_LOGS, {
    401: 'the token has expired or was revoked, or the secret is not the server\'s: see "edgeplane kubeconfig --help"',
    403: messageOf(error).includes("system:anonymous")
      ? "the token does not arrive: let every proxy pass the Authorization header on"
      : "resume the tenant if it is suspended; else lift the firewall rule that refuses",
    404: 'no such tenant is there: see "edgeplane tenant list"',
  })(error);
}
