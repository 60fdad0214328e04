import { apiExports } from "../../../apis/kcp/exports.ts";
import { keyOf } from "../../../machinery/store/keys.ts";
import { MAIN } from "../../../machinery/store/placement.ts";
import type { Call } from "../../contracts/call.ts";
import type { Watch } from "../../contracts/store.ts";
import { holdingConfigurations } from "../../storage/configuration-scope.ts";
import type { ApiCall } from "../request/call.ts";

/** A provider's watch in a consumer rests on rights in both tenants. This hears when the provider takes one away. */
export class ProviderWatch {
  readonly #source: Watch;
  #isClosed = false;

  constructor(call: ApiCall, provider: Call, end: () => void) {
    const range = { prefix: keyOf(apiExports, "", call.viaExport?.name.export ?? "") };
    this.#source = provider.cluster.store(MAIN).watch(range);
    this.#follow(call, provider.cluster.configuration.revision).then(end, end);
  }

  beat(): void {
    this.#source.checkLiveness();
  }

  close(): void {
    this.#isClosed = true;
    this.#source.close();
  }

  async #follow(call: ApiCall, first: number): Promise<void> {
    const isStillAllowed = async (): Promise<boolean> =>
      call.isStillAllowed({ ...call, cluster: await call.cluster.latest() });
    for (let judgedAt = first; !this.#isClosed; ) {
      const revokedAt = (await this.#source.take()).at(-1)?.revokedAt ?? 0;
      if (revokedAt <= judgedAt) continue;
      judgedAt = revokedAt;
      if (!(await holdingConfigurations(isStillAllowed))) return;
    }
  }
}
