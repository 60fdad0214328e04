import type { Frame } from "../../../machinery/store/frames.ts";
import type { ApiCall } from "../request/call.ts";

/** Authorizes an open stream again whenever a store says that a right may have been taken away. */
export class StreamAuthorizer {
  /** The request, under the configuration that it was last judged by. */
  call: ApiCall;

  constructor(call: ApiCall) {
    this.call = call;
  }

  isInDoubt(frames: readonly Frame[]): boolean {
    return (frames.at(-1)?.revokedAt ?? 0) > this.call.cluster.configuration.revision;
  }

  async isStillAllowed(frames: readonly Frame[]): Promise<boolean> {
    const { cluster, info } = this.call;
    this.call = { ...this.call, cluster: await cluster.latest(frames.at(-1)?.revokedAt) };
    // The store that is being watched hears nothing more of a group that has moved.
    if (this.call.cluster.storeOf(info).name !== cluster.storeOf(info).name) return false;
    return this.call.isStillAllowed(this.call);
  }
}
