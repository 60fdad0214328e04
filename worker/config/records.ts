import { type Json, printJson } from "../../machinery/json.ts";
import type { GroupResource } from "../../machinery/status.ts";
import type { Key } from "../../machinery/store/keys.ts";
import type { Revision, Write } from "../../machinery/store/rpc.ts";

/** Configuration that the server keeps for itself. No API group can have this name, so no request reaches it. */
export function records(plural: string): GroupResource {
  return { group: "_edgeplane", plural };
}

export function recordWrite(key: Key, expected: Revision, record: Json, revokes: boolean): Write {
  const body = printJson(record);
  return { key, expected, value: { form: "record", body, bytes: body.length }, configures: { digest: body, revokes } };
}
