import { ROOT_TENANT } from "../../../machinery/root-token.ts";
import { hasReason } from "../../../machinery/status.ts";
import type { CallStore } from "../../../machinery/store/stub.ts";
import type { HealthCheck } from "./health.ts";

/** One store, which holds nothing else, speaks for all tenants. That too many ask it says nothing about its disk. */
export function diskCheck(callStore: CallStore): HealthCheck {
  return {
    name: "disk",
    isReadinessOnly: true,
    run: () =>
      callStore({ id: ROOT_TENANT }, "disk", (stub) => stub.probeDisk()).catch((error) => {
        if (!hasReason(error, "TooManyRequests")) throw error;
      }),
  };
}
