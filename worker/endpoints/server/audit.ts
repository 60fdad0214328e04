import type { AuditEvent } from "../../../machinery/audit.ts";
import { printEventList } from "../../../machinery/audit.ts";
import { own } from "../../../machinery/json.ts";
import { qualified } from "../../../machinery/object.ts";
import { badRequest } from "../../../machinery/status.ts";
import { MAIN } from "../../../machinery/store/placement.ts";
import { collectAudit } from "../../storage/audit.ts";
import type { ApiCall } from "../request/call.ts";
import { JSON_TYPE } from "../request/media.ts";
import { paced } from "../response/paced.ts";
import { answer } from "../response/respond.ts";

const DEFAULT_LIMIT = 100;
const MAX_EVENTS = 1000;
/** A search that has read this many pages, of about 1 MiB each, answers with what it has and a `continue`. */
const MAX_ANSWER_CHARACTERS = 2 * 1024 * 1024;
const CHARACTERS_PER_MICROSECOND = 100;
const MAX_PAGES = 4;
const OTHER_PARAMETERS = ["limit", "continue", "since", "timeout"];

/** For each parameter, the values of it that select an event. */
const FILTERS: Readonly<Record<string, (event: AuditEvent) => (string | undefined)[]>> = {
  auditID: ({ auditID }) => [auditID],
  name: ({ objectRef }) => [objectRef?.name],
  user: ({ user, impersonatedUser }) => [user.username, impersonatedUser?.username],
  namespace: ({ objectRef }) => [objectRef?.namespace],
  verb: ({ verb }) => [verb],
  resource: ({ objectRef: ref }) => (ref ? [ref.resource, qualified(ref.resource, ref.apiGroup ?? "")] : []),
  code: ({ responseStatus }) => [String(responseStatus?.code), `${String(responseStatus?.code)[0]}xx`],
};

type Search = {
  readonly limit: number;
  readonly since: number;
  readonly needle: string;
  /** The batch to go on in, and the line in it to go on before. */
  readonly cursor: readonly [batch: number, line: number];
  selects(event: AuditEvent): boolean;
};

function parseSearch(query: URLSearchParams, oldest: number): Search {
  for (const key of query.keys()) {
    if (!own(FILTERS, key) && !OTHER_PARAMETERS.includes(key))
      throw badRequest(`unknown parameter ${JSON.stringify(key)}: the filters are ${Object.keys(FILTERS).join(", ")}`);
  }
  const limit = Number(query.get("limit") ?? DEFAULT_LIMIT);
  if (!Number.isInteger(limit) || limit < 1) throw badRequest("limit must be a whole number above 0");
  const asked = Date.parse(query.get("since") || "1970-01-01");
  if (Number.isNaN(asked)) throw badRequest("since must be a time, such as 2026-01-02T15:04:05Z");
  const token = query.get("continue");
  if (token && !/^\d{1,15}-\d{1,15}$/.test(token)) throw badRequest("continue must be the token of an earlier answer");
  const [batch = Number.MAX_SAFE_INTEGER, line = Number.MAX_SAFE_INTEGER] = token ? token.split("-").map(Number) : [];

  const filters = Object.entries(FILTERS)
    .map(([key, valuesOf]) => ({ key, valuesOf, wanted: query.getAll(key).filter(Boolean) }))
    .filter(({ wanted }) => wanted.length > 0);
  const literal = filters.find(({ key, wanted }) => wanted.length === 1 && key !== "resource" && key !== "code");
  const since = Math.max(asked, oldest);
  return {
    limit: Math.min(limit, MAX_EVENTS),
    since,
    needle: literal ? JSON.stringify(literal.wanted[0]) : "",
    cursor: [batch, line],
    selects: (event) =>
      Date.parse(event.stageTimestamp) >= since &&
      filters.every(({ valuesOf, wanted }) => valuesOf(event).some((value) => value && wanted.includes(value))),
  };
}

async function find({ cluster }: ApiCall, search: Search): Promise<{ events: string[]; next?: string }> {
  const { limit, since, needle, cursor } = search;
  const events: string[] = [];
  let characters = 0;
  let [from] = cursor;
  for (let pages = 0; pages < MAX_PAGES; pages++) {
    const batches = await cluster.store(MAIN).call((main) => main.auditBatches({ from, since, needle }));
    if (batches.length === 0) return { events };
    for (const { id, events: text } of batches) {
      await cluster.share.turn();
      cluster.share.charge(text.length / CHARACTERS_PER_MICROSECOND);
      const lines = [...text.split("\n", id === cursor[0] ? Math.min(cursor[1], text.length) : undefined).entries()];
      for (const [index, line] of lines.reverse()) {
        if (line === "" || !line.includes(needle) || !search.selects(JSON.parse(line))) continue;
        if (events.length === limit || characters > MAX_ANSWER_CHARACTERS)
          return { events, next: `${id}-${index + 1}` };
        events.push(line);
        characters += line.length;
      }
      from = id - 1;
    }
  }
  return { events, next: `${from + 1}-0` };
}

/** Recent events as an EventList, newest first. */
export async function serveAudit(call: ApiCall, retentionSeconds: number): Promise<Response> {
  const search = parseSearch(call.info.url.searchParams, call.now() - retentionSeconds * 1000);
  if (!call.info.url.searchParams.get("continue")) await collectAudit(call.cluster);
  await call.memory?.hold(call.cluster.share, 4 * MAX_ANSWER_CHARACTERS);
  const { events, next } = await find(call, search);
  return answer(paced(call, printEventList(events, { continue: next })), JSON_TYPE);
}
