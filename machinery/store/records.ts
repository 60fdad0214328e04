import type { Json } from "../json.ts";
import { printJson } from "../json.ts";
import type { GroupResource } from "../status.ts";
import { type Key, keyOf } from "./keys.ts";
import type { Revision, Write } from "./rpc.ts";

/** What the server keeps for itself in a store. No API group can have this name, so no request reaches it. */
export function records(plural: string): GroupResource {
  return { group: "_edgeplane", plural };
}

/** A record that is part of the configuration. If it `revokes`, open watches are authorized again. */
export function recordWrite(key: Key, expected: Revision, record: Json, revokes: boolean): Write {
  const body = printJson(record);
  return { key, expected, value: { form: "record", body, bytes: body.length }, configures: { digest: body, revokes } };
}

/** By token id: when the token would have expired, in milliseconds. */
export const REVOKED = records("revoked");
export const REVOCATION_EXPIRY_JOB = "revocation-expiry";

/** Written to a store when an API group moves there. Earlier revisions say nothing about that group. */
export function arrivalKey(group: string): Key {
  return keyOf(records("arrivals"), "", group);
}
