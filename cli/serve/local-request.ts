import { type RequestOptions, request } from "node:http";

export type Answer = { readonly status: number; readonly text: string };

const TIMEOUT_MS = 30_000;

/** One request over a private socket. `fetch` cannot reach one, and would add 10 MiB to the launcher. */
export function localRequest(options: RequestOptions & { socketPath: string }, body?: string): Promise<Answer> {
  return new Promise((resolve, reject) => {
    const outgoing = request({ agent: false, signal: AbortSignal.timeout(TIMEOUT_MS), ...options }, (response) => {
      const status = response.statusCode ?? 0;
      response
        .setEncoding("utf8")
        .toArray()
        .then((parts) => resolve({ status, text: parts.join("") }), reject);
    });
    outgoing.on("error", reject).end(body);
  });
}
