import type { Frame } from "../../../machinery/store/frames.ts";
import { holdingConfigurations } from "../../storage/configuration-scope.ts";
import type { ApiCall } from "../request/call.ts";

type Verdict = "refused" | "served" | "unserved";

/** Authorizes an open stream again whenever a store says that a right may have been taken away. */
export class StreamAuthorizer {
  /** The request, under the configuration that it was last judged by. */
  #call: ApiCall;

  constructor(call: ApiCall) {
    this.#call = call;
  }

  isInDoubt(frames: readonly Frame[]): boolean {
    return (frames.at(-1)?.revokedAt ?? 0) > this.#call.cluster.configuration.revision;
  }

  judge(frames: readonly Frame[], isServed: (call: ApiCall) => boolean | Promise<boolean>): Promise<Verdict> {
    return holdingConfigurations(async () => {
      const { cluster, info } = this.#call;
      const call = { ...this.#call, cluster: await cluster.latest(frames.at(-1)?.revokedAt) };
      this.#call = call;
      // The store that is being watched hears nothing more of a group that has moved.
      if (call.cluster.storeOf(info).name !== cluster.storeOf(info).name) return "refused";
      if (!(await call.isStillAllowed(call))) return "refused";
      return (await isServed(call)) ? "served" : "unserved";
    });
  }
}
