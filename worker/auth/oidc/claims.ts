import type { Issuer } from "../../../apis/tenancy/issuers.ts";
import { own } from "../../../machinery/json.ts";
import type { User } from "../../../machinery/object.ts";
import { AUTHENTICATED, credentialId, TokenRefused } from "../tokens/credential.ts";

type Claims = Readonly<Record<string, unknown>>;

function text(claims: Claims, name: string): string {
  const value = own(claims, name);
  if (typeof value !== "string" || !value) throw new TokenRefused(`oidc: the claim "${name}" is missing or not text`);
  return value;
}

function texts(claims: Claims, name: string): string[] {
  const values = [own(claims, name) ?? []].flat();
  if (values.every((value) => typeof value === "string")) return values;
  throw new TokenRefused(`oidc: the claim "${name}" is neither text nor a list of texts`);
}

/** The user that an issuer's verified claims stand for. */
export function userOfClaims(issuer: Issuer, claims: Claims): User {
  const { url, usernameClaim = "sub", uidClaim, groupsClaim, groupsPrefix = "", requiredClaims = {} } = issuer;
  const isEmail = usernameClaim === "email";
  const { usernamePrefix = isEmail ? "" : `${url}#` } = issuer;
  for (const [name, wanted] of Object.entries(requiredClaims)) {
    if (own(claims, name) !== wanted) throw new TokenRefused(`oidc: the claim "${name}" lacks the required value`);
  }
  if (isEmail && "email_verified" in claims && claims.email_verified !== true)
    throw new TokenRefused("oidc: the email address is not verified");

  const username = usernamePrefix + text(claims, usernameClaim);
  const groups = groupsClaim ? texts(claims, groupsClaim).map((group) => groupsPrefix + group) : [];
  if ([username, ...groups].some((name) => name.startsWith("system:")))
    throw new TokenRefused('oidc: no outside issuer may claim a name that starts with "system:"');
  return {
    username,
    uid: uidClaim ? text(claims, uidClaim) : undefined,
    groups: [...groups, AUTHENTICATED],
    extra: typeof claims.jti === "string" ? credentialId(claims.jti) : undefined,
  };
}
