import { once } from "node:events";
import { createServer } from "node:http";
import { LRUCache } from "lru-cache";
import { messageOf } from "../../machinery/text.ts";
import { Bucket } from "./bucket.ts";
import type { ClusterSettings } from "./settings.ts";
import { SHARED_KEYS } from "./shared-keys.ts";
import { clusterStatus } from "./status.ts";

type Answer = [code: number, body: string];

const READINESS_TIMEOUT_MS = 2000;
const STATUS_TIMEOUT_MS = 4000;
/** Anyone may ask `/readyz`, and every request to a bucket is billed. */
const KEPT_MS = 500;

/** Tells the worker, which has no keys to the bucket, how the bucket and the instances are. Returns how to stop. */
export async function answerWorker(socketPath: string, { location }: ClusterSettings): Promise<() => void> {
  const [impatient, patient] = [new Bucket(location, READINESS_TIMEOUT_MS), new Bucket(location, STATUS_TIMEOUT_MS)];
  const status = async (): Promise<Answer> => [200, JSON.stringify(await clusterStatus(patient))];
  const bucketHealth = async (): Promise<Answer> =>
    (await impatient.get(SHARED_KEYS)) ? [200, ""] : [503, `${location.url} no longer holds the cluster`];
  const failure = (error: unknown): Answer => [503, messageOf(error)];

  const kept = new LRUCache<string, Answer>({ max: 1, ttl: KEPT_MS, fetchMethod: () => bucketHealth().catch(failure) });
  const server = createServer({ keepAliveTimeout: 0 }, async ({ url }, response) => {
    const [code, body] = await (url === "/status" ? status().catch(failure) : kept.forceFetch("bucket"));
    response.writeHead(code).end(body);
  });
  await once(server.listen(socketPath), "listening");
  return () => server.close().closeAllConnections();
}
