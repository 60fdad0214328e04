// `POST tenants/NAME/snapshot`: one page of a snapshot. The server keeps nothing between pages.

import * as v from "valibot";
import { tenants } from "../../../apis/tenancy/index.ts";
import { addressOfTenant } from "../../../apis/tenancy/record.ts";
import { timestamp } from "../../../machinery/object.ts";
import { FORMAT, FORMAT_VERSION, type Header, HeaderSchema, printItem } from "../../../machinery/snapshot/format.ts";
import type { PageHead } from "../../../machinery/snapshot/protocol.ts";
import { badRequest, conflict } from "../../../machinery/status.ts";
import { resourcePrefix, splitKey } from "../../../machinery/store/keys.ts";
import { EXPORTS, MAIN } from "../../../machinery/store/placement.ts";
import type { Entry } from "../../../machinery/store/rpc.ts";
import { BOOTSTRAPPED } from "../../config/bootstrap-objects.ts";
import { type Call, internalCall } from "../../contracts/call.ts";
import type { Clusters } from "../../storage/cluster.ts";
import { apiVersionIn, decrypted } from "../../storage/codec.ts";
import { getExisting } from "../../storage/objects.ts";
import { visitInService } from "../../tenancy/visit.ts";
import type { ApiCall, Handler } from "../request/call.ts";
import { bodyText } from "../request/decode.ts";
import { answer } from "../response/respond.ts";
import { parseAs } from "./input.ts";
import { FOUNDATIONS, headsOf, readPage } from "./stores.ts";
import { withoutIssuedToken } from "./token-secrets.ts";

const CursorSchema = v.object({
  /** Of the stores, which a restore replaces. */
  id: v.string(),
  revisions: HeaderSchema.entries.revisions,
  section: v.number(),
  after: v.optional(v.string()),
});
type Cursor = v.InferOutput<typeof CursorSchema>;
type Section = { readonly store: string; readonly revision: number; readonly prefix: string };
type Answer = PageHead & { readonly items?: string };

function sectionsOf({ revisions }: Cursor): Section[] {
  return revisions
    .filter(({ store }) => store !== EXPORTS)
    .flatMap((pinned) =>
      [...(pinned.store === MAIN ? FOUNDATIONS.map(resourcePrefix) : []), ""].map((prefix) => ({ ...pinned, prefix })),
    );
}

/** The server's own records stay behind: keys and revocations belong to the tenant, not to its contents. */
function belongsTo({ prefix }: Section, { key }: Entry): boolean {
  const isFoundation = FOUNDATIONS.some((resource) => key.startsWith(resourcePrefix(resource)));
  return prefix !== "" || !(isFoundation || splitKey(key).group === BOOTSTRAPPED.group);
}

async function firstPage({ cluster, now }: Call, skipsLost: boolean): Promise<Answer> {
  const revisions = await headsOf(cluster, skipsLost);
  const prefix = resourcePrefix(BOOTSTRAPPED);
  const { entries } = await readPage(cluster, MAIN, prefix, { revision: revisions[0]?.revision });
  const header: Header = {
    format: FORMAT,
    version: FORMAT_VERSION,
    tenant: cluster.tenant.metadata.name ?? "",
    createdAt: timestamp(now()),
    revisions,
    seeded: entries.map(({ key }) => key.slice(prefix.length)),
  };
  return { header, next: { id: cluster.address.id, revisions, section: 0 } satisfies Cursor };
}

async function laterPage(call: Call, cursor: Cursor): Promise<Answer> {
  const { cluster } = call;
  const sections = sectionsOf(cursor);
  const section = sections[cursor.section];
  // Asking a store that the tenant does not have would create it.
  if (!section || !(await cluster.storesInUse()).some(({ name }) => name === section.store))
    throw badRequest("the cursor is not one that this server gave");
  const { store, prefix, revision } = section;
  const after = cursor.after?.startsWith(prefix) ? cursor.after : undefined;
  const page = await readPage(cluster, store, prefix, { revision, after });
  const items = page.entries
    .filter((entry) => belongsTo(section, entry))
    .map(async (entry) => {
      const { key, form, body } = await decrypted(cluster, entry);
      return printItem(apiVersionIn(form), splitKey(key).plural, withoutIssuedToken(key, body));
    });
  const next = { ...cursor, section: cursor.section + (page.next ? 0 : 1), after: page.next };
  return { next: next.section < sections.length ? next : undefined, items: (await Promise.all(items)).join("") };
}

async function cursorOf(call: ApiCall): Promise<Cursor | undefined> {
  const text = await bodyText(call);
  return text ? parseAs(CursorSchema, text, "the cursor") : undefined;
}

function respondPage({ items = "", ...head }: Answer): Response {
  return answer(`${JSON.stringify(head)}\n${items}`, "application/jsonl");
}

export const tenantSnapshot =
  (clusters: Clusters): Handler =>
  async (call, { name }) => {
    const tenant = await getExisting(call, tenants, "", name);
    const cursor = await cursorOf(call);
    const isSame = !cursor || cursor.id === addressOfTenant(tenant).id;
    const page = isSame
      ? await visitInService(clusters, tenant, (cluster) => {
          const inside = internalCall(cluster, call);
          return cursor
            ? laterPage(inside, cursor)
            : firstPage(inside, call.info.url.searchParams.get("skipLost") === "true");
        })
      : undefined;
    if (!page) throw conflict(tenants, name, "the tenant was restored or deleted while it was being read");
    return respondPage(page);
  };

/** `POST /server/snapshot`: the same of `root`. It is no subresource, so that no role for tenants' snapshots covers it. */
export async function rootSnapshot(call: ApiCall): Promise<Response> {
  const cursor = await cursorOf(call);
  // Its side stores hold only Events, Leases and usage, and losing one must not end the server's backups.
  return respondPage(await (cursor ? laterPage(call, cursor) : firstPage(call, true)));
}
