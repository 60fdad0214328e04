import type { TenantLimits } from "../../apis/tenancy/index.ts";
import { ROOT_TENANT } from "../../machinery/root-token.ts";
import { StoreLost } from "../../machinery/store/loss.ts";
import { MAIN } from "../../machinery/store/placement.ts";
import type { Cluster } from "../contracts/cluster.ts";
import type { Clusters } from "../storage/cluster.ts";
import { unlessGone } from "../storage/errors.ts";
import { ROOT } from "./losses.ts";
import { writeRecord } from "./record.ts";

const ROOT_LIMITS: TenantLimits = {
  objects: 2_000_000,
  bytes: 4 * 2 ** 30,
  watches: 30_000,
  requestsPerSecond: 1_000_000,
};

/** A store that says only that `root` was provisioned once. */
const MARKER_STORE = "provisioned";
const REMEDY =
  'That tenant is root, which knows all others, so nothing is served. Put the file back, or start a new server on an empty data folder or bucket and run "edgeplane restore --all" with a backup';

/** Provisions `root` at a server's first request, and never again. */
export class Root {
  readonly #clusters: Clusters;
  readonly #hasRunBefore: boolean;
  #isMarked = false;

  constructor(clusters: Clusters, hasRunBefore: boolean) {
    this.#clusters = clusters;
    this.#hasRunBefore = hasRunBefore;
  }

  async open(): Promise<Cluster> {
    try {
      const root = (await this.#clusters.open(ROOT).catch(unlessGone)) ?? (await this.#provision());
      if (!this.#isMarked) await this.#mark();
      return root;
    } catch (error) {
      throw error instanceof StoreLost ? new StoreLost(error.store, error.damage, REMEDY) : error;
    }
  }

  async #provision(): Promise<Cluster> {
    const { callStore } = this.#clusters;
    const record = { metadata: { name: ROOT_TENANT, generation: 1 }, spec: { limits: ROOT_LIMITS } };
    // If another isolate has just provisioned it, it passes.
    if (this.#hasRunBefore || (await callStore(ROOT, MARKER_STORE, (stub) => stub.isMarked())))
      await callStore(ROOT, MAIN, (stub) => stub.verify());
    else await writeRecord(callStore, ROOT, undefined, record);
    return this.#clusters.open(ROOT);
  }

  /** A failure must not keep `root` from being served. The next isolate tries again. */
  async #mark(): Promise<void> {
    this.#isMarked = true;
    await this.#clusters
      .callStore(ROOT, MARKER_STORE, (stub) => stub.mark())
      .catch((error) =>
        console.warn(JSON.stringify({ message: "cannot mark root as provisioned", error: String(error) })),
      );
  }
}
