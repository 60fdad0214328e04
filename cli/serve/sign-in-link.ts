import type { Api } from "./local-request.ts";

export const SIGN_IN_MINUTES = 15;

/**
 * The console trades the token for one of its own, and revokes it. A browser sends no fragment to any server or log.
 * During a rotation, only one of the `secrets` may still sign.
 */
export async function signInLink(api: Api, url: string, secrets: readonly string[]): Promise<string> {
  const { ROOT_TENANT, signRootToken } = await import("../../machinery/root-token.ts");
  const page = `${url}/console/${ROOT_TENANT}/`;
  for (const secret of secrets) {
    const token = await signRootToken(secret, Date.now(), SIGN_IN_MINUTES * 60);
    const isLast = secret === secrets.at(-1);
    if (isLast || (await api("GET", `/clusters/${ROOT_TENANT}/api`, token)).status === 200)
      return `${page}#once=${token}`;
  }
  return page;
}
