import { setTimeout as sleep } from "node:timers/promises";
import { STORE_LOST } from "../../machinery/store/loss.ts";
import { WRONG_SECRET } from "../../machinery/trust.ts";
import type { Api } from "../serve/local-request.ts";

/** Three of workerd's leases. */
const RETRY_FOR_MS = 60_000;
const INTERVAL_MS = 200;
/** No wait mends these. */
const LASTING = [WRONG_SECRET, STORE_LOST];

/** An instance may start while a store is being taken over, or while another instance creates the tenant `default`. */
export function patient(api: Api): Api {
  return async (...request) => {
    for (const deadline = Date.now() + RETRY_FOR_MS; Date.now() < deadline; await sleep(INTERVAL_MS)) {
      const answer = await api(...request).catch(() => undefined);
      if (answer && (answer.status !== 503 || LASTING.some((reason) => answer.text.includes(reason)))) return answer;
    }
    return api(...request);
  };
}
