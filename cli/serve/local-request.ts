import { type RequestOptions, request } from "node:http";

export type Answer = { readonly status: number; readonly text: string };

export type Api = (method: string, path: string, token?: string, body?: object) => Promise<Answer>;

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

export function apiHeaders(token: string | undefined): Record<string, string> {
  const authorization = token && { authorization: `Bearer ${token}` };
  return { "user-agent": "edgeplane", "content-type": "application/json", ...authorization };
}

/** The server's API over its private socket, as a client at `host` would see it. */
export function connectApi(socketPath: string, host: string): Api {
  return (method, path, token, body) => {
    const headers = { ...apiHeaders(token), host, "x-forwarded-proto": "https" };
    return localRequest({ socketPath, method, path, headers }, body && JSON.stringify(body));
  };
}
