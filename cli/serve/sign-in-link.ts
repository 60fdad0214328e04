export const SIGN_IN_MINUTES = 15;

/** The console trades the token for one of its own, and revokes it. A browser sends no fragment to any server or log. */
export async function signInLink(url: string, secret: string): Promise<string> {
  const { ROOT_TENANT, signRootToken } = await import("../../machinery/root-token.ts");
  return `${url}/console/${ROOT_TENANT}/#once=${await signRootToken(secret, Date.now(), SIGN_IN_MINUTES * 60)}`;
}
