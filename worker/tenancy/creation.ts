// Which names a user may give to tenants, and how many tenants they may have.

import { creatorLocks, idOfCreator, type ReservedName, reservedNames } from "../../apis/tenancy/creators.ts";
import { type Tenant, tenants } from "../../apis/tenancy/index.ts";
import { timestamp } from "../../machinery/object.ts";
import { parseFieldSelector } from "../../machinery/selectors/parse.ts";
import { alreadyExists, forbidden } from "../../machinery/status.ts";
import { keyOf, uniqueEntry } from "../../machinery/store/keys.ts";
import { MAIN } from "../../machinery/store/placement.ts";
import { isAllowed } from "../auth/rbac/authorize.ts";
import type { Admission, AdmissionPlugin, Staged } from "../contracts/admission.ts";
import type { Call } from "../contracts/call.ts";
import { listRange } from "../storage/list.ts";
import { rangeOf } from "../storage/range.ts";
import { Storage } from "../storage/storage.ts";
import { isSameCreator, selectorOfCreator } from "./creator.ts";

/** They are kept for good, so without a bound one user could fill `root`. */
const MAX_RESERVED_NAMES = 10_000;

function may(call: Call, verb: string, name: string): boolean {
  return isAllowed(call, { verb, group: tenants.group, plural: tenants.plural, name });
}

/** It comes before the deletion commits, so the name is never free. If that then fails, no harm is done. */
export const nameReservation: AdmissionPlugin = {
  name: "ReservedName",
  validate({ call, resource, operation, previous, isDryRun }) {
    return resource === tenants && operation === "DELETE" && !isDryRun ? reserve(call, previous as Tenant) : undefined;
  },
};

async function reserve(call: Call, { metadata: { name = "" }, status }: Tenant): Promise<void> {
  const storage = await Storage.open(call, reservedNames);
  const creator = status?.creator ?? {};
  for (;;) {
    const current = await storage.read("", name);
    if (current && isSameCreator(current.object.creator ?? {}, creator)) return;
    const metadata = current?.object.metadata ?? {
      name,
      uid: crypto.randomUUID(),
      creationTimestamp: timestamp(call.now()),
    };
    const { write } = await storage.stage(current, reservedNames.type.conform({ metadata, creator }));
    if ((await storage.store.write([write])).outcome !== "conflict") return;
  }
}

/** Both are read at one revision, since a deletion turns the one into the other. Returns whether the name is reserved. */
async function checkName(call: Call, name: string): Promise<boolean> {
  const keys = [keyOf(tenants, "", name), keyOf(reservedNames, "", name)];
  const [living, entry] = (await call.cluster.store(MAIN).read(keys)).entries;
  if (living) throw alreadyExists(tenants, name);
  const reserved: ReservedName | undefined = entry && JSON.parse(entry.body);
  if (reserved && !isSameCreator(reserved.creator, call.user) && !may(call, "reuse-name", name))
    throw forbidden(tenants, name, "a deleted tenant had this name, and it is kept for its creator and the operator");
  return reserved !== undefined;
}

async function assertFewNames({ cluster, user }: Call, name: string): Promise<void> {
  const prefix = uniqueEntry(reservedNames, `${idOfCreator(user)}/`);
  for await (const { length } of cluster.store(MAIN).lookUp(prefix, MAX_RESERVED_NAMES)) {
    if (length < MAX_RESERVED_NAMES) return;
    throw forbidden(tenants, name, `exceeded quota: ${length} names of your deleted tenants are kept; use one of them`);
  }
}

async function count(call: Call, name: string, limit: number): Promise<Staged> {
  const locks = await Storage.open(call, creatorLocks);
  const metadata = { name: idOfCreator(call.user) };
  const lock = await locks.read("", metadata.name);
  const range = rangeOf(tenants, "", { fields: parseFieldSelector(selectorOfCreator(call.user)) });
  let owned = 0;
  for await (const { length } of (await listRange(await Storage.open(call, tenants), range, {})).batches())
    owned += length;
  if (owned >= limit)
    throw forbidden(tenants, name, `exceeded quota: one user may have at most ${limit} tenants, and you have ${owned}`);
  return locks.stage(lock, { metadata });
}

/** For writes of Tenants. Whoever may set limits could make one tenant as large as any number of them, so theirs are not counted. */
export function tenantReservation(limit: number): Admission["reserve"] {
  return async ({ call, operation, subresource, name }) => {
    if (operation !== "CREATE" || subresource) return [];
    const isCounted = !may(call, "set-limits", name);
    if (!isCounted && may(call, "reuse-name", name)) return [];
    const isReserved = await checkName(call, name);
    if (!isCounted) return [];
    if (!isReserved) await assertFewNames(call, name);
    return [await count(call, name, limit)];
  };
}
