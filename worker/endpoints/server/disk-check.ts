import { hasReason } from "../../../machinery/status.ts";
import { DISK_PROBE } from "../../../machinery/store/loss.ts";
import type { CallStore } from "../../../machinery/store/stub.ts";
import type { HealthCheck } from "./health.ts";

/** That too many ask at once says nothing about the disk. */
export function diskCheck(callStore: CallStore): HealthCheck {
  return {
    name: "disk",
    isReadinessOnly: true,
    run: () =>
      callStore(DISK_PROBE.address, DISK_PROBE.store, (stub) => stub.probeDisk()).catch((error) => {
        if (!hasReason(error, "TooManyRequests")) throw error;
      }),
  };
}
