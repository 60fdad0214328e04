import { setTimeout as sleep } from "node:timers/promises";
import { WRONG_SECRET } from "../../machinery/trust.ts";
import type { Api } from "../serve/local-request.ts";

/** Three of workerd's leases. */
const PATIENCE_MS = 60_000;
const INTERVAL_MS = 200;

/** An instance may start while a store is being taken over, or while another instance creates the tenant `default`. */
export function patient(api: Api): Api {
  return async (...request) => {
    for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await sleep(INTERVAL_MS)) {
      const answer = await api(...request).catch(() => undefined);
      if (answer && (answer.status !== 503 || answer.text.includes(WRONG_SECRET))) return answer;
    }
    return api(...request);
  };
}
