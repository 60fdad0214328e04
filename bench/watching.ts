import { once } from "node:events";
import { createRequire } from "node:module";
import { type Endpoint, open } from "./http.ts";

export type Transport = "HTTP" | "WebSocket";
export type Watch = { pause(): void; close(): void };

const NEWLINE = 0x0a;
const WebSocket = createRequire(import.meta.url)("ws");

function lineEnds(chunk: Buffer): number {
  let count = 0;
  for (let at = chunk.indexOf(NEWLINE); at >= 0; at = chunk.indexOf(NEWLINE, at + 1)) count++;
  return count;
}

async function connect(
  user: Endpoint,
  path: string,
  transport: Transport,
  onData: (chunk: Buffer) => void,
  onEnd: () => void,
): Promise<Watch> {
  if (transport === "WebSocket") {
    const options = {
      origin: user.url,
      headers: { authorization: `Bearer ${user.token}` },
      rejectUnauthorized: false,
      skipUTF8Validation: true,
      perMessageDeflate: false,
    };
    const socket = new WebSocket(user.url.replace("https", "wss") + path, options).on("message", onData);
    await once(socket, "open");
    socket.on("close", onEnd).on("error", () => {});
    return { pause: () => socket.pause(), close: () => socket.terminate() };
  }
  const response = await open(user, "GET", path);
  if (response.statusCode !== 200) throw new Error(`a watch of ${path} answered ${response.statusCode}`);
  response
    .on("data", onData)
    .on("end", onEnd)
    .on("error", () => {});
  return { pause: () => response.pause(), close: () => response.destroy() };
}

/**
 * Counts events without parsing them, so that the client is not what is measured. Like an informer, it resumes a watch
 * that the server ends, as kube-apiserver does to watchers that it cannot keep up with.
 */
export async function countEvents(
  user: Endpoint,
  path: string,
  transport: Transport,
  onEvents: (count: number) => void,
): Promise<Watch> {
  let tail: Buffer[] = [];
  let isClosed = false;
  const onData = (chunk: Buffer): void => {
    tail = [...tail.slice(-1), chunk];
    onEvents(lineEnds(chunk));
  };
  const resume = async (): Promise<void> => {
    if (isClosed) return;
    const [, last] =
      [
        ...Buffer.concat(tail)
          .toString()
          .matchAll(/"resourceVersion":"(\d+)"/g),
      ].at(-1) ?? [];
    // A server that has stopped is not this watch's to report: whoever waits for its events will.
    watch = await connect(
      user,
      last ? path.replace(/resourceVersion=\d+/, `resourceVersion=${last}`) : path,
      transport,
      onData,
      resume,
    ).catch(() => watch);
    if (isClosed) watch.close();
  };
  let watch = await connect(user, path, transport, onData, resume);
  return {
    pause: () => watch.pause(),
    close() {
      isClosed = true;
      watch.close();
    },
  };
}

/** Settles once `wanted` have been added, and fails if they do not come. */
export function tally(wanted: number): { add(count: number): void; reached: Promise<void> } {
  const { promise, resolve, reject } = Promise.withResolvers<void>();
  let seen = 0;
  const timer = setTimeout(() => reject(new Error(`only ${seen} of ${wanted} events came`)), 120_000);
  const add = (count: number): void => {
    seen += count;
    if (seen >= wanted) resolve();
  };
  return { add, reached: promise.finally(() => clearTimeout(timer)) };
}
