import { randomBytes } from "node:crypto";
import { type Client, ignoreNotFound, StatusError } from "../../client/index.ts";
import type { RequestOptions } from "../../client/transport.ts";
import { openHttpWatch } from "../../client/watch/http.ts";
import { openSocketWatch } from "../../client/watch/websocket.ts";
import { advise, adviseOnAccess, Problem, SEE_LOGS } from "./problem.ts";

type Sample = { metadata: { resourceVersion: string }; data?: Record<string, string> };
type Open = typeof openHttpWatch;

const PATH = "/api/v1/namespaces/default/configmaps";
const NEEDS_RIGHTS =
  "use an administrator's kubeconfig, or allow this user to create, get, patch, watch and delete ConfigMaps in the namespace default";

/** The checks that act in a tenant, all on one ConfigMap. Each waits for at most `seconds`. */
export class Probe {
  readonly #client: Client;
  readonly #seconds: number;
  readonly #name = `edgeplane-doctor-${randomBytes(4).toString("hex")}`;
  /** Set before the create is sent, since its answer may be lost. */
  mayExist = false;

  constructor(client: Client, seconds: number) {
    this.#client = client;
    this.#seconds = seconds;
  }

  async authenticate(): Promise<string> {
    const body = { apiVersion: "authentication.k8s.io/v1", kind: "SelfSubjectReview" };
    const { status } = await this.#request<{ status: { userInfo: { username: string } } }>(
      "/apis/authentication.k8s.io/v1/selfsubjectreviews",
      { method: "POST", body },
    ).catch(adviseOnAccess);
    return `as ${status.userInfo.username}`;
  }

  async write(): Promise<string> {
    const began = performance.now();
    const failed = advise(SEE_LOGS, {
      403: `${NEEDS_RIGHTS}; if a quota or a policy refuses, see to that`,
      404: "a write was not there to be read: turn off any cache in front of the server",
      429: "the tenant is over its rate: raise spec.limits.requestsPerSecond, or try again later",
      503: `check that the binding STORE names the class Store, as in wrangler.toml, and ${SEE_LOGS}`,
    });
    this.mayExist = true;
    await this.#request(PATH, { method: "POST", body: { metadata: { name: this.#name } } }).catch((error: unknown) => {
      this.mayExist = !((error as { code: number }).code < 500);
      failed(error);
    });
    const took = Math.round(performance.now() - began);
    await this.#request(`${PATH}/${this.#name}`).catch(failed);
    const mark = await this.#change().catch(failed);
    const read = await this.#request<Sample>(`${PATH}/${this.#name}`).catch(failed);
    if (read.data?.mark !== mark)
      throw new Problem("a read did not show the write before it", "turn off any cache in front of the server");
    return `a create took ${took} ms`;
  }

  /** The watch ends by itself, so an event that a proxy held back arrives after all, and late. */
  async watchOverHttp(): Promise<string> {
    const began = performance.now();
    const delay = await this.#timeEvent(openHttpWatch).catch(
      advise("let every proxy pass long responses on, and keep them open", { 403: NEEDS_RIGHTS }),
    );
    if (performance.now() - began < this.#seconds * 1000) return `an event took ${delay} ms, unbuffered`;
    throw new Problem(
      "events are buffered: one arrived only when the watch ended",
      "turn off response buffering and compression for this host in every proxy (nginx: proxy_buffering off)",
    );
  }

  async watchOverSocket(): Promise<string> {
    const delay = await this.#timeEvent(openSocketWatch).catch(
      advise("turn WebSockets on for the zone, and let every proxy pass the Upgrade and Sec-WebSocket-* headers on", {
        403: NEEDS_RIGHTS,
      }),
    );
    return `an event took ${delay} ms`;
  }

  /** An informer leaves a resourceVersion that is too large only if the body of the 504 says that it is. */
  async readTimeout(): Promise<string> {
    const query = { resourceVersion: String(Number.MAX_SAFE_INTEGER) };
    const error = await this.#request(`${PATH}/${this.#name}`, { query }).catch((failure: unknown) => failure);
    if (
      error instanceof StatusError &&
      error.details?.causes?.some(({ reason }) => reason === "ResourceVersionTooLarge")
    )
      return "its body arrives";
    throw new Problem(
      "a 504 came without its Status, so informers would not recover after a restore",
      "turn off custom error pages for this host, in the zone and in every proxy (nginx: proxy_intercept_errors off)",
    );
  }

  async cleanUp(): Promise<string> {
    await this.#request(`${PATH}/${this.#name}`, { method: "DELETE" })
      .catch(ignoreNotFound)
      .catch(advise(`kubectl delete configmap --namespace default ${this.#name}`));
    return "nothing is left behind";
  }

  #request<T>(path: string, options?: RequestOptions): Promise<T> {
    return this.#client.request<T>(path, { ...options, signal: AbortSignal.timeout(this.#seconds * 1000) });
  }

  async #change(mark = randomBytes(8).toString("hex")): Promise<string> {
    const contentType = "application/merge-patch+json";
    await this.#request(`${PATH}/${this.#name}`, { method: "PATCH", contentType, body: { data: { mark } } });
    return mark;
  }

  /** The change follows the watch's first event, so that it travels on a stream that is open already. */
  async #timeEvent(open: Open): Promise<number> {
    const done = new AbortController();
    const signal = AbortSignal.any([done.signal, AbortSignal.timeout(2 * this.#seconds * 1000)]);
    const query = { watch: true, fieldSelector: `metadata.name=${this.#name}`, timeoutSeconds: this.#seconds };
    const opened = performance.now();
    let change: { mark: string; at: number } | undefined;
    try {
      for await (const event of await open(this.#client, PATH, { query, signal })) {
        const now = performance.now();
        const isLate = now - opened >= this.#seconds * 1000;
        if (isLate || (change && event.includes(change.mark))) return Math.round(now - (change?.at ?? opened));
        change ??= { at: now, mark: await this.#change() };
      }
      throw new Error("the watch ended before the change arrived");
    } finally {
      done.abort();
    }
  }
}
