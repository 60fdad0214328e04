// A provider that claims its consumers' ConfigMaps must see, at its export's URL, exactly what their own watches saw.
import { setTimeout as sleep } from "node:timers/promises";
import type { Change, Collection } from "../../faults/history.ts";
import { versionOf } from "../../faults/site.ts";
import type { Api, Watch } from "../../support/api.ts";
import { accepted, BINDING, bindingTo, exportWidgets, KCP, tenantOf, through } from "../../support/sharing.ts";

const CLAIM = { resource: "configmaps", verbs: ["*"] };
const PATH = "/api/v1/configmaps";
const RECONNECT_MS = 100;

export async function shareConfigMaps(provider: Api, consumers: readonly Api[]): Promise<void> {
  await exportWidgets(provider, [CLAIM]);
  for (const consumer of consumers) {
    await consumer.create(`${KCP}/apibindings`, bindingTo(provider, [accepted(CLAIM)]));
    await consumer.until(BINDING, ({ body }) => body.status?.phase === "Bound");
  }
}

function print({ type, name, uid, tag }: Partial<Change>): string {
  return [type, name, uid, tag].join(" ");
}

/** Follows all consumers through one instance, as the provider's informer does. */
export class ExportWatcher {
  readonly #api: Api;
  readonly #query: string;
  readonly #seen = new Map<string, string[]>();
  readonly #faults: string[] = [];
  #watch: Watch | undefined;
  #isStopped = false;
  #cursor = 0n;

  constructor(provider: Api, namespace: string) {
    this.#api = through(provider);
    this.#query = `${PATH}?labelSelector=picked&fieldSelector=metadata.namespace=${namespace}`;
  }

  async begin(): Promise<void> {
    const { body } = await this.#api.until(this.#query, ({ status }) => status === 200);
    this.#cursor = BigInt(body.metadata.resourceVersion);
  }

  async run(): Promise<void> {
    for (; !this.#isStopped; await sleep(RECONNECT_MS)) await this.#follow().catch(() => {});
  }

  stop(): void {
    this.#isStopped = true;
    this.#watch?.close();
  }

  hasSeenEndOf({ tenant, log }: Collection): boolean {
    return this.#seen.get(tenant)?.at(-1) === print(log.at(-1) ?? {});
  }

  async *faults(collections: readonly Collection[]): AsyncGenerator<string> {
    yield* this.#faults;
    const { items } = (await this.#api.until(this.#query, ({ status }) => status === 200)).body;
    for (const { tenant, log, survivors } of collections) {
      const seen = this.#seen.get(tenant) ?? [];
      const at = log.findIndex((change, index) => print(change) !== seen[index]);
      if (at >= 0) yield `change ${at} of ${tenant} was ${print(log[at])}, and the export showed ${seen[at]}`;
      else if (seen.length > log.length) yield `the export showed ${seen[log.length]}, which ${tenant} never did`;
      const listed = items.filter((item) => tenantOf(item) === tenant).map(versionOf);
      const [ours, theirs] = [listed, survivors].map((versions) => versions.map(print).sort().join());
      if (ours !== theirs) yield `the export lists ${ours} of ${tenant}, not ${theirs}`;
    }
  }

  async #follow(): Promise<void> {
    const watch = await this.#api.watch(`${this.#query}&watch=1&resourceVersion=${this.#cursor}`);
    this.#watch = watch;
    if (this.#isStopped || watch.status !== 200) return watch.close();
    for (let event = await watch.next(); event; event = await watch.next()) {
      const { type, object } = event;
      if (type === "ERROR")
        return void this.#faults.push(`a watch of the export ended in ${object.code}: ${object.message}`);
      const version = BigInt(object.metadata.resourceVersion);
      if (version <= this.#cursor) this.#faults.push(`the export went back from ${this.#cursor} to ${version}`);
      this.#cursor = version;
      const seen = this.#seen.get(tenantOf(object)) ?? [];
      seen.push(print({ type, ...versionOf(object) }));
      this.#seen.set(tenantOf(object), seen);
    }
  }
}
