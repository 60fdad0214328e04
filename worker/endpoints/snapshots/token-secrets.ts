import { decodeJwt } from "jose/jwt/decode";
import { ACCOUNT_TOKEN_TYPE, secrets } from "../../../apis/core/secrets.ts";
import type { Secret } from "../../../apis/generated/core.v1.ts";
import { parseJson, printJson } from "../../../machinery/json.ts";
import { type Key, resourcePrefix } from "../../../machinery/store/keys.ts";

type Claims = { "kubernetes.io"?: { secret?: { uid?: string } } };

function isBoundTo({ metadata }: Secret, encodedToken: string): boolean {
  try {
    return decodeJwt<Claims>(atob(encodedToken))["kubernetes.io"]?.secret?.uid === metadata.uid;
  } catch {
    return false;
  }
}

/**
 * The token that the server put into a Secret would let a clone, or whoever has the file, into the source, and would
 * be of no use anywhere else. A restored Secret that lacks it gets a new one, unless it is immutable.
 */
export function withoutIssuedToken(key: Key, body: string): string {
  if (!key.startsWith(resourcePrefix(secrets)) || !body.includes(ACCOUNT_TOKEN_TYPE)) return body;
  const secret = parseJson<Secret>(body);
  const { token = "", ...data } = secret.data ?? {};
  const isIssued = secret.type === ACCOUNT_TOKEN_TYPE && !secret.immutable && isBoundTo(secret, token);
  return isIssued ? printJson({ ...secret, data }) : body;
}
