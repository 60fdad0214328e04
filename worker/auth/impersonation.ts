import type { User } from "../../machinery/object.ts";
import { badRequest } from "../../machinery/status.ts";
import type { Call } from "../contracts/call.ts";
import { type Access, serviceAccountGroups } from "./rbac/access.ts";
import { assertAllowed } from "./rbac/authorize.ts";
import { AUTHENTICATED, UNAUTHENTICATED } from "./tokens/credential.ts";

const EXTRA_PREFIX = "impersonate-extra-";
const AUTHENTICATION_GROUP = "authentication.k8s.io";
const ACCOUNT_NAME = /^system:serviceaccount:([a-z0-9](?:[a-z0-9-]*[a-z0-9])?):([a-z0-9](?:[a-z0-9.-]*[a-z0-9])?)$/;

/** The runtime joins repeated headers with ", ", so a value that holds just that reads as two. Each is checked. */
function valuesOf(header: string | null): string[] {
  return header?.split(", ") ?? [];
}

function extraKey(header: string): string {
  const key = header.slice(EXTRA_PREFIX.length);
  try {
    return decodeURIComponent(key);
  } catch {
    return key;
  }
}

export function assertMayImpersonate(call: Call, username: string, groups: readonly string[]): void {
  const [, namespace, account] = ACCOUNT_NAME.exec(username) ?? [];
  const user = account ? { plural: "serviceaccounts", namespace, name: account } : { plural: "users", name: username };
  for (const part of [user, ...groups.map((name) => ({ plural: "groups", name }))])
    assertAllowed(call, { verb: "impersonate", ...part });
}

/** Who the request acts as, if it asks to be someone else and the caller may be each part of them. */
export function impersonatedUser(call: Call, headers: Headers): User | undefined {
  if (!headers.has("impersonate-user") && !headers.has("impersonate-group") && !headers.has("impersonate-uid"))
    return undefined;
  const username = headers.get("impersonate-user");
  const uid = headers.get("impersonate-uid") || undefined;
  const named = valuesOf(headers.get("impersonate-group"));
  const extras = [...headers]
    .filter(([name]) => name.startsWith(EXTRA_PREFIX))
    .map(([name, values]) => [extraKey(name), valuesOf(values)] as const);
  if (!username) {
    if (uid || named.length || extras.length)
      throw badRequest("groups, a uid or extras were requested without impersonating a user");
    return undefined;
  }

  assertMayImpersonate(call, username, named);
  const parts: Omit<Access, "verb">[] = [
    ...extras.flatMap(([subresource, values]) =>
      values.map((name) => ({ group: AUTHENTICATION_GROUP, plural: "userextras", subresource, name })),
    ),
    ...(uid ? [{ group: AUTHENTICATION_GROUP, plural: "uids", name: uid }] : []),
  ];
  for (const part of parts) assertAllowed(call, { verb: "impersonate", ...part });

  const [, namespace] = ACCOUNT_NAME.exec(username) ?? [];
  const groups = namespace && named.length === 0 ? serviceAccountGroups(namespace) : named;
  const implied = username === "system:anonymous" ? UNAUTHENTICATED : AUTHENTICATED;
  const isSettled = groups.includes(implied) || groups.includes(UNAUTHENTICATED);
  return {
    username,
    uid,
    groups: isSettled ? groups : [...groups, implied],
    extra: extras.length ? Object.fromEntries(extras) : undefined,
  };
}
