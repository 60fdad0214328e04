import type { IncomingMessage } from "node:http";
import { Agent, request } from "node:https";

/** An API under one token. */
export type Endpoint = { readonly url: string; readonly token: string };

// Both servers are this run's own, on loopback, with certificates that they made themselves.
const agent = new Agent({ keepAlive: true, rejectUnauthorized: false });

export function open(
  { url, token }: Endpoint,
  method: string,
  path: string,
  body?: unknown,
  type = "application/json",
): Promise<IncomingMessage> {
  const headers = {
    authorization: `Bearer ${token}`,
    accept: "application/json",
    "content-type": type,
    "user-agent": "bench",
  };
  return new Promise((resolve, reject) => {
    request(url + path, { method, headers, agent }, resolve)
      .on("error", reject)
      .end(body === undefined ? undefined : JSON.stringify(body));
  });
}

/** Throws unless the answer is a success. */
export async function text(...call: Parameters<typeof open>): Promise<string> {
  const response = await open(...call);
  const answer = Buffer.concat(await response.toArray()).toString();
  if ((response.statusCode ?? 500) >= 300)
    throw new Error(`${call[1]} ${call[2]} answered ${response.statusCode}: ${answer.slice(0, 300)}`);
  return answer;
}

export async function json<T>(...call: Parameters<typeof open>): Promise<T> {
  return JSON.parse(await text(...call));
}

/** Runs `count` tasks, `width` at a time. */
export async function inParallel(
  count: number,
  width: number,
  task: (index: number) => Promise<unknown>,
): Promise<void> {
  let next = 0;
  const work = async (): Promise<void> => {
    while (next < count) await task(next++);
  };
  await Promise.all(Array.from({ length: width }, work));
}

export function closeConnections(): void {
  agent.destroy();
}
