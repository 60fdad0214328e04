import { once } from "node:events";
import { createServer as createHttpServer, type IncomingMessage, type ServerResponse } from "node:http";
import { createServer as createHttpsServer } from "node:https";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../../machinery/text.ts";
import type { PublicSockets } from "../serve/public-sockets.ts";
import type { Settings } from "../serve/settings.ts";
import type { KeyPair } from "../serve/x509.ts";
import type { Bucket } from "./bucket.ts";
import { checkBucket } from "./check-bucket.ts";

export type Site = { readonly settings: Settings; readonly sockets: PublicSockets; readonly serving: KeyPair };

const POLL_MS = 500;
const RETRY_SECONDS = 2;
const TEXT = { "content-type": "text/plain; charset=utf-8" };

const UNAVAILABLE = JSON.stringify({
  kind: "Status",
  apiVersion: "v1",
  metadata: {},
  status: "Failure",
  message: "this instance cannot reach the cluster's bucket, please try again later",
  reason: "ServiceUnavailable",
  details: { retryAfterSeconds: RETRY_SECONDS },
  code: 503,
});

function answer({ url = "" }: IncomingMessage, response: ServerResponse): void {
  // A restart would not bring the bucket back, so the instance counts as alive.
  if (/^\/livez\b/.test(url)) response.writeHead(200, TEXT).end("ok");
  else if (/^\/(readyz|healthz)\b/.test(url))
    response.writeHead(500, TEXT).end(`[-]bucket failed: it cannot be reached\n${url.match(/\w+/)} check failed\n`);
  else
    response.writeHead(503, { "content-type": "application/json", "retry-after": `${RETRY_SECONDS}` }).end(UNAVAILABLE);
}

async function untilUsable(bucket: Bucket, stopped: AbortSignal): Promise<void> {
  for (let reported = ""; !stopped.aborted; await sleep(POLL_MS)) {
    const fault = await checkBucket(bucket).then(() => "", messageOf);
    if (!fault) return;
    if (fault !== reported) console.error(`waiting for the bucket: ${fault}`);
    reported = fault;
  }
}

/** workerd ends when it cannot renew its lease, and cannot start without the bucket. This answers until the bucket is back. */
export async function standIn(
  bucket: Bucket,
  { settings, sockets, serving }: Site,
  stopped: AbortSignal,
): Promise<void> {
  const { https, http } = sockets.ports;
  sockets.close();
  const servers = [
    createHttpsServer(serving, answer).listen(https, settings.bindAddress),
    ...(http === undefined ? [] : [createHttpServer(answer).listen(http, settings.httpBindAddress)]),
  ];
  try {
    await Promise.all(servers.map((server) => once(server, "listening")));
    await untilUsable(bucket, stopped);
  } finally {
    for (const server of servers) server.close().closeAllConnections();
  }
  if (!stopped.aborted) await sockets.open();
}
