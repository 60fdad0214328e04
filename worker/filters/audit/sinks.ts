import type { Options } from "../../../apis/config/options.ts";
import { printEventList } from "../../../machinery/audit.ts";
import type { Env } from "../../platform/env.ts";
import { createOutbound } from "../../platform/outbound.ts";

const TIMEOUT_MS = 5000;
const ATTEMPTS = 3;
const FIRST_BACKOFF_MS = 250;

async function deliver(post: () => Promise<Response>, attempt = 1): Promise<void> {
  try {
    const response = await post();
    await response.body?.cancel();
    if (!response.ok) throw new Error(`the receiver answered ${response.status}`);
  } catch (error) {
    if (attempt === ATTEMPTS) throw error;
    await scheduler.wait(FIRST_BACKOFF_MS * 2 ** attempt);
    await deliver(post, attempt + 1);
  }
}

/** Hands a batch of events to the receivers that the operator named. */
export async function sendOn(env: Env, options: Options, events: readonly string[]): Promise<void> {
  const { log, webhook, binding } = options.audit;
  if (log) for (const event of events) console.log(event);
  if (events.length === 0 || !(webhook || binding)) return;

  const init = { method: "POST", body: printEventList(events), headers: { "content-type": "application/json" } };
  const deliveries: Promise<void>[] = [];
  if (webhook) {
    const { url, token, caBundle } = webhook;
    const outbound = createOutbound(env, { ...options, allowPrivateAddresses: true });
    const headers = { ...init.headers, ...(token && { authorization: `Bearer ${token}` }) };
    const limits = { tenant: "", timeoutMs: TIMEOUT_MS, maxBytes: "stream" } as const;
    deliveries.push(deliver(() => outbound.fetch({ url }, { ...init, ...limits, headers, caBundle })));
  }
  if (binding) {
    const service = Reflect.get(env, binding) as Fetcher | undefined;
    const post = async (): Promise<Response> => {
      if (!service) throw new Error(`the worker has no binding ${binding}`);
      return service.fetch("https://audit/", { ...init, signal: AbortSignal.timeout(TIMEOUT_MS) });
    };
    deliveries.push(deliver(post));
  }
  await Promise.all(deliveries);
}
