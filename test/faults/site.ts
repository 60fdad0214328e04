import { setTimeout as sleep } from "node:timers/promises";
import type { Answer, Api, Body } from "../support/api.ts";
import type { Random } from "../support/random.ts";
import { type FaultyStore, SECOND_WORKER } from "./faulty-server.ts";
import type { Collection, History, Version } from "./history.ts";

/** Where a collection is served, and where its history goes. */
export type Site = {
  readonly api: Api;
  readonly path: string;
  /** What an object there has besides its metadata. */
  readonly type?: object;
  readonly store: FaultyStore;
  readonly collection: Collection;
  readonly history: History;
};

export const SELECTOR = "labelSelector=picked=true";
/** A read gets this when it shares its call with a commit that meets the fault. */
export const OVERLOADED = 429;
const HUNG_MS = 45_000;
const PAUSE_AFTER_FAILURE_MS = 100;

export const now = (): number => performance.now();

export function versionOf({ metadata: { name, uid, resourceVersion, labels, annotations } }: Body): Version {
  return { name, uid, revision: Number(resourceVersion), tag: annotations?.tag, isPicked: labels?.picked === "true" };
}

export function eitherWorker(random: Random): Record<string, string> {
  return random.oneIn(2) ? SECOND_WORKER : {};
}

function isOverloaded({ status, body }: Answer): boolean {
  return status === OVERLOADED && body.message.includes("is overloaded");
}

/** Nothing, if the server died or said that its store did. Any other answer must be among those `expected`. */
export async function attempt(
  { surprises }: History,
  expected: readonly number[],
  request: Promise<Answer>,
): Promise<Answer | undefined> {
  const timer = setTimeout(() => surprises.push("a request hung"), HUNG_MS);
  const answer = await request.catch(() => undefined);
  clearTimeout(timer);
  if (answer && expected.includes(answer.status)) return answer;
  if (answer && answer.status !== 503 && !isOverloaded(answer))
    surprises.push(`${answer.status}: ${answer.body.message}`);
  await sleep(PAUSE_AFTER_FAILURE_MS);
  return undefined;
}
