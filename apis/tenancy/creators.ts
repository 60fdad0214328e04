import { age, column } from "../../machinery/columns.ts";
import type { ObjectMeta } from "../../machinery/generated/meta.v1.ts";
import { dnsLabel } from "../../machinery/names.ts";
import { records } from "../../machinery/store/records.ts";
import { defineResource } from "../define.ts";
import { fromSchema } from "../from-schema.ts";
import { NONE } from "../shared/columns.ts";

export type Creator = { readonly username?: string; readonly uid?: string };

/** Fit to be part of a key. Two users of one name differ by their UIDs. */
export function idOfCreator({ username = "", uid = "" }: Creator = {}): string {
  return [username, uid].map((part) => encodeURIComponent(part.toWellFormed())).join(":");
}

export type ReservedName = { apiVersion?: string; kind?: string; metadata: ObjectMeta; creator?: Creator };

export const reservedNames = defineResource<ReservedName>({
  group: "tenancy.edgeplane.dev",
  kind: "ReservedName",
  names: { plural: "reservednames" },
  scope: "Cluster",
  nameRule: dnsLabel,
  ...fromSchema<ReservedName>({
    description: "The name of a deleted tenant, which outside systems may still trust. Delete it to free the name.",
    type: "object",
    properties: {
      creator: {
        description: "Who may give a tenant this name, besides those with the verb reuse-name on tenants.",
        type: "object",
        properties: {
          username: { type: "string", description: "The user's name." },
          uid: { type: "string", description: "The user's UID, if it has one." },
        },
      },
    },
  }),
  // These index entries let a creator's names be counted without reading those of others.
  allocation: {
    claims: ({ creator, metadata }) => [`${idOfCreator(creator)}/${metadata.name}`],
    allocate: (reserved) => reserved,
  },
  columns: [column("Creator", ({ creator }) => creator?.username ?? NONE), age],
});

/** Never served. Each counted create of a Tenant rewrites its creator's, so two at once cannot both be the last allowed. */
export const creatorLocks = defineResource<{ metadata: ObjectMeta }>({
  group: records("").group,
  kind: "CreatorLock",
  names: { plural: "creator-locks" },
  scope: "Cluster",
  ...fromSchema({ type: "object" }),
});
