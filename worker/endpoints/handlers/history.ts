import type { ObjectHistory, ObjectRevision } from "../../../machinery/history.ts";
import { printJson } from "../../../machinery/json.ts";
import { badRequest, notFound } from "../../../machinery/status.ts";
import { assertAllowed } from "../../auth/rbac/authorize.ts";
import type { Target } from "../../registry/target.ts";
import { decrypted } from "../../storage/codec.ts";
import { PAGE_ROOM } from "../../storage/list.ts";
import { Storage } from "../../storage/storage.ts";
import { unlessUnreadable } from "../../storage/unreadable.ts";
import { accessOf } from "../request/access.ts";
import type { ApiCall } from "../request/call.ts";
import { JSON_TYPE } from "../request/media.ts";
import { paced } from "../response/paced.ts";
import { answer } from "../response/respond.ts";

const MAX_REVISIONS = 100;

function wholeNumber(query: URLSearchParams, name: string): number | undefined {
  const text = query.get(name);
  if (text && !/^\d{1,15}$/.test(text))
    throw badRequest(`invalid ${name}: ${JSON.stringify(text)} is not a whole number`);
  return Number(text) || undefined;
}

/** Serves `GET …/NAME?history=true`. A parameter, not a subresource, leaves discovery as Kubernetes has it. */
export async function history(call: ApiCall, { resource, namespace, name, subresource }: Target): Promise<Response> {
  if (subresource) throw badRequest("history is kept for whole objects, not for subresources");
  // It shows what a watch would have, earlier objects of this name included, so `get` is not enough.
  assertAllowed(call, { ...accessOf(call.info), verb: "watch" });

  const query = call.info.url.searchParams;
  const from = wholeNumber(query, "continue");
  const limit = Math.min(wholeNumber(query, "limit") ?? MAX_REVISIONS, MAX_REVISIONS);
  const storage = await Storage.open(call, resource);
  await call.memory?.hold(call.cluster.share, 2 * PAGE_ROOM);
  const page = await storage.store.history(storage.key(namespace, name), { from, limit });
  if (!page.changes.length && !from) throw notFound(resource, name);

  // The log is not re-encrypted, so the history ends at a revision whose secret is gone.
  const plain = await Promise.all(
    page.changes.map(({ stored }) => stored && decrypted(call.cluster, stored).catch(unlessUnreadable)),
  );
  const end = page.changes.findIndex(({ stored }, i) => stored && !plain[i]);
  const { changes, next } = end < 0 ? page : { changes: page.changes.slice(0, end), next: undefined };
  const objects = (await storage.codec.decode(plain.flatMap((stored) => stored ?? []))).values();
  const revisions = changes.map(
    ({ revision, time, isCreation, stored, user }): ObjectRevision => ({
      type: !stored ? "DELETED" : isCreation ? "ADDED" : "MODIFIED",
      resourceVersion: String(revision),
      time: new Date(time).toISOString(),
      user,
      object: stored && objects.next().value,
    }),
  );
  const body: ObjectHistory = {
    kind: "History",
    apiVersion: "meta.edgeplane.dev/v1",
    metadata: { continue: next?.toString() },
    revisions,
  };
  return answer(paced(call, `${printJson(body)}\n`), JSON_TYPE);
}
