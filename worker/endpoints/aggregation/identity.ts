// The two ways in which a backend learns who is calling.

import { SignJWT } from "jose/jwt/sign";
import type { User } from "../../../machinery/object.ts";
import { badRequest } from "../../../machinery/status.ts";
import type { SigningKeys } from "../../auth/tokens/signing-keys.ts";
import { ACCOUNT_ALGORITHM } from "../../auth/tokens/signing-keys.ts";
import type { Backend } from "../../config/api-services.ts";
import type { Call } from "../../contracts/call.ts";

export const ASSERTION_HEADER = "edgeplane-assertion";
const ASSERTION_TYPE = "edgeplane-assertion+jwt";
const ASSERTION_SECONDS = 60;

export const REMOTE = {
  username: "X-Remote-User",
  uid: "X-Remote-Uid",
  group: "X-Remote-Group",
  extraPrefix: "X-Remote-Extra-",
};

/** It shares its key with ServiceAccount tokens, but has neither their issuer nor their claim, so it never is one. */
export async function signAssertion(
  keys: SigningKeys,
  { cluster, now }: Call,
  backend: Backend,
  user: User,
): Promise<string> {
  const { username, ...details } = user;
  const { privateKey, jwk } = await keys.accountKey(cluster);
  return new SignJWT(details)
    .setProtectedHeader({ alg: ACCOUNT_ALGORITHM, kid: jwk.kid, typ: ASSERTION_TYPE })
    .setIssuer(`edgeplane:tenant:${cluster.tenant.metadata.name}`)
    .setAudience(`apiservice:${backend.name}`)
    .setSubject(username)
    .setIssuedAt(new Date(now()))
    .setExpirationTime(new Date(now() + ASSERTION_SECONDS * 1000))
    .sign(privateKey);
}

/** HTTP drops the spaces around a value, which would make it another user's. */
function exactly(value: string): string {
  if (/^ | $|\p{Cc}/u.test(value))
    throw badRequest(`${JSON.stringify(value)}, in the caller's identity, cannot be passed on in a header`);
  return value;
}

/** Servers lower a header's case before they undo its escapes. */
function escapeKey(key: string): string {
  const escapeAscii = (character: string): string => `%${character.charCodeAt(0).toString(16)}`;
  return key
    .toWellFormed()
    .replace(/[^-.\da-z]/gu, (character) =>
      /[!-~]/.test(character) ? escapeAscii(character) : encodeURIComponent(character),
    );
}

/** Kubernetes' front-proxy protocol. */
export function remoteHeaders({ username, uid, groups, extra = {} }: User): Record<string, string[]> {
  const headers: [string, string[]][] = [
    [REMOTE.username, [username]],
    [REMOTE.uid, uid ? [uid] : []],
    [REMOTE.group, groups],
    ...Object.entries(extra).map(([key, values]): [string, string[]] => [REMOTE.extraPrefix + escapeKey(key), values]),
  ];
  return Object.fromEntries(
    headers.filter(([, values]) => values.length).map(([name, values]) => [name, values.map(exactly)]),
  );
}
