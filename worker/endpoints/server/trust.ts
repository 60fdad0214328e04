import { Hono } from "hono";
import * as v from "valibot";
import { badRequest, StatusError } from "../../../machinery/status.ts";
import type { Cutoff, SecretId, Trust, TrustStatus } from "../../../machinery/trust.ts";
import type { Call } from "../../contracts/call.ts";
import { MIN_SECRET_LENGTH } from "../../platform/env.ts";
import type { ServerSecrets } from "../../platform/secrets.ts";
import { changeTrust, readRollout } from "../../tenancy/trust.ts";
import type { ApiCall, ApiEnv } from "../request/call.ts";
import { readWish } from "../request/wish.ts";

const rotationWish = v.strictObject({ id: v.optional(v.string()), overlap: v.optional(v.boolean(), true) });
const cutoffWish = v.strictObject({ since: v.pipe(v.string(), v.isoTimestamp("must be a time in RFC 3339 form")) });

async function show({ cluster }: Call, status = 200): Promise<Response> {
  const stored = await readRollout(cluster);
  const { current, former, retired } = cluster.trust;
  if (!stored) return Response.json({ current, former, retired } satisfies TrustStatus, { status });
  const { after: _after, pending: _pending, reencrypts: _reencrypts, ...rollout } = stored.rollout;
  return Response.json({ current, former, retired, rollout } satisfies TrustStatus, { status });
}

function withoutFormer(trust: Trust): Trust {
  return { ...trust, former: [], retired: [...trust.retired, ...trust.former] };
}

function nextSecret({ current, former, retired }: Trust, given: SecretId[], wanted: string | undefined): SecretId {
  const used = [current, ...former, ...retired];
  const next = given.find((id) => !used.includes(id) && id === (wanted ?? id));
  if (next) return next;
  const how = wanted
    ? "is the data folder that of this server?"
    : `give it one that it has never had, of at least ${MIN_SECRET_LENGTH} characters, as EDGEPLANE_NEXT_SECRET. If it runs on one machine, pass --data-dir instead`;
  throw new StatusError(409, "Conflict", `the server has no new secret to switch to: ${how}`);
}

/** The new secret reaches the server as its first did, and never through the API: a leaked token must not learn or choose it. */
async function rotate(secrets: ServerSecrets, call: ApiCall): Promise<Response> {
  const { id, overlap } = await readWish(call, rotationWish);
  const given = await secrets.load();
  await changeTrust(call.cluster, (trust) => {
    const rotated = { ...trust, current: nextSecret(trust, given, id), former: [trust.current, ...trust.former] };
    return overlap ? rotated : withoutFormer(rotated);
  });
  return show(call, 201);
}

async function retire(call: ApiCall): Promise<Response> {
  await call.cluster.confirm();
  if (call.cluster.trust.former.length) await changeTrust(call.cluster, withoutFormer);
  return show(call);
}

/** A token tells only the second in which it was issued. */
function wholeSeconds(time: number): number {
  return Math.floor(time / 1000) * 1000;
}

/** The server that this one replaces may have had the same secret, and its revocations are lost with it. */
async function endPredecessors(call: ApiCall): Promise<Response> {
  await changeTrust(call.cluster, (trust) => {
    const cutoff = { ...cutoffSince(call, trust, 0), before: wholeSeconds(trust.createdAt) };
    return { ...trust, cutoffs: [...trust.cutoffs.filter(({ before }) => before === undefined), cutoff] };
  });
  return show(call, 201);
}

function cutoffSince({ now, credential }: ApiCall, { version }: Trust, since: number): Cutoff {
  return { version, since, at: now(), except: credential.signed?.id };
}

async function cutOff(call: ApiCall): Promise<Response> {
  const wish = await readWish(call, cutoffWish);
  const since = wholeSeconds(Date.parse(wish.since));
  if (!(since <= call.now())) throw badRequest("since: must be a time in the past");
  await changeTrust(call.cluster, (trust) => {
    const cutoff = cutoffSince(call, trust, since);
    return { ...trust, cutoffs: [...trust.cutoffs.filter((earlier) => earlier.since < since), cutoff] };
  });
  return show(call, 201);
}

/** The server's secrets, and the end of many tokens at once. For `root` alone. */
export function trustRoutes(secrets: ServerSecrets): Hono<ApiEnv> {
  return new Hono<ApiEnv>()
    .get("/server/trust", ({ var: { call } }) => show(call))
    .post("/server/secrets", ({ var: { call } }) => rotate(secrets, call))
    .delete("/server/secrets", ({ var: { call } }) => retire(call))
    .post("/server/revocations", ({ var: { call } }) => cutOff(call))
    .post("/server/revocations/inherited", ({ var: { call } }) => endPredecessors(call));
}
