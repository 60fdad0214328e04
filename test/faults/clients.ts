// Requests, each recorded with when it began and ended.
import type { Answer, Api } from "../support/api.ts";
import type { Random } from "../support/random.ts";
import type { Listing, Operation, Outcome } from "./history.ts";
import { attempt, eitherWorker, now, OVERLOADED, SELECTOR, type Site, versionOf } from "./site.ts";

export const NAMES = 24;
const VERBS = ["get", "get", "create", "create", "update", "update", "patch", "patch", "patch", "delete"] as const;
const MERGE_PATCH = { "content-type": "application/merge-patch+json" };
/** Large objects are what makes a stalled watcher overflow, and a batch of the log end early. */
const PADDING = 200_000;
const OUTCOMES: Readonly<Record<string, Outcome>> = {
  NotFound: "absent",
  AlreadyExists: "exists",
  Conflict: "conflict",
  Forbidden: "full",
  TooManyRequests: "full",
};
const BINDINGS = "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings";
const USER = "visitor";

let writes = 0;

export async function operate(site: Site, random: Random, verb: Operation["verb"], name: string): Promise<Operation> {
  const { api, path, type, collection, history } = site;
  const expected = verb === "update" ? (await operate(site, random, "get", name)).result?.revision : undefined;
  if (verb === "update" && !expected) return operate(site, random, "create", name);

  const tag = verb === "get" || verb === "delete" ? undefined : `${collection.tenant}/${++writes}`;
  const annotations = { tag, padding: random.oneIn(60) ? "x".repeat(PADDING) : "" };
  const labels = { picked: String(random.oneIn(2)) };
  const body = tag && { ...type, metadata: { name, resourceVersion: expected?.toString(), labels, annotations } };
  const method = { get: "GET", create: "POST", update: "PUT", patch: "PATCH", delete: "DELETE" }[verb];
  const headers = { ...eitherWorker(random), ...(verb === "patch" && MERGE_PATCH) };
  // A full store, the quota and the webhook may refuse growth, but never a read or a deletion.
  const statuses = [OVERLOADED, ...(tag ? [200, 201, 403, 404, 409] : [200, 404])];

  const start = now();
  const answer = await attempt(
    history,
    statuses,
    api.send(method, verb === "create" ? path : `${path}/${name}`, body, headers),
  );
  const outcome = !answer ? "unknown" : (OUTCOMES[answer.body.reason] ?? "done");
  const result = outcome !== "done" ? undefined : verb === "delete" ? answer?.body.details : versionOf(answer?.body);
  // A PUT of a Lease that has gone creates it.
  const became = answer?.status === 201 ? { verb: "create" as const, expected: undefined } : {};
  const mayCreate = (!answer && verb === "update" && path.endsWith("/leases")) || undefined;
  const operation = { start, end: now(), verb, name, tag, expected, outcome, result, mayCreate, ...became };
  collection.operations.push(operation);
  return operation;
}

export async function listInPages({ api, path, collection, history }: Site, random: Random): Promise<void> {
  const isSelective = random.oneIn(2);
  const query = `${path}?limit=${3 + random.below(8)}&${isSelective ? SELECTOR : ""}`;
  const pages: Listing["pages"][number][] = [];
  const start = now();
  let end: number | undefined;
  let token = "";
  do {
    const request = api.get(`${query}&continue=${token}`, eitherWorker(random));
    const answer = await attempt(history, token ? [200, 410] : [200], request);
    end ??= now();
    if (answer?.status !== 200) return;
    const { metadata, items } = answer.body;
    pages.push({ revision: Number(metadata.resourceVersion), items: items.map(versionOf) });
    token = metadata.continue;
  } while (token);
  collection.listings.push({ start, end, isSelective, pages });
}

export function readOrWrite(site: Site, random: Random): Promise<unknown> {
  if (random.oneIn(20)) return listInPages(site, random);
  // A third of all operations fight over one object.
  return operate(site, random, random.pick(VERBS), `o${random.oneIn(3) ? 0 : random.below(NAMES)}`);
}

export async function bindRole(api: Api): Promise<void> {
  const roleRef = { apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", name: "cluster-admin" };
  await api.create(BINDINGS, { metadata: { name: USER }, roleRef });
}

/** Gives the user's rights if it has none, and else takes them. */
export async function toggleRights({ api, history }: Site, random: Random): Promise<void> {
  const isAllowed = !history.grants.at(-1)?.isAllowed;
  const patch = { subjects: isAllowed ? [{ kind: "User", name: USER }] : null };
  const send = (): Promise<Answer> =>
    api.send("PATCH", `${BINDINGS}/${USER}`, patch, { ...eitherWorker(random), ...MERGE_PATCH });
  const start = now();
  // A full store refuses it.
  while ((await attempt(history, [200, 403], send()))?.status !== 200);
  history.grants.push({ start, end: now(), isAllowed });
}

export async function probeRights({ api, path, history }: Site, random: Random): Promise<void> {
  const start = now();
  const request = api.get(`${path}/absent`, { ...eitherWorker(random), "impersonate-user": USER });
  const answer = await attempt(history, [403, 404], request);
  if (answer) history.probes.push({ start, end: now(), isAllowed: answer.status === 404 });
}

export async function trespass({ api, path, history }: Site, { token }: Api, random: Random): Promise<void> {
  const answer = await attempt(history, [200, 401, 403], api.as(token).get(path, eitherWorker(random)));
  if (answer) history.trespasses.push(answer.status);
}
