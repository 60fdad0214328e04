import { customResourceDefinitions } from "../../apis/apiextensions/index.ts";
import { acceptanceOf } from "../../apis/kcp/acceptance.ts";
import { apiBindings, bindingsIn, exportNamedBy, listingOf, printExportName } from "../../apis/kcp/bindings.ts";
import { type BoundExport, type BoundExportSpec, boundExports, boundSchemas } from "../../apis/kcp/bound.ts";
import type { APIBinding, APIResourceSchema } from "../../apis/kcp/types.ts";
import { deepEqual } from "../../machinery/json.ts";
import { type KubeObject, timestamp, withMetadata } from "../../machinery/object.ts";
import type { Resource } from "../../machinery/resource.ts";
import { canonical } from "../../machinery/shape.ts";
import { keyOf, resourcePrefix } from "../../machinery/store/keys.ts";
import { MAIN } from "../../machinery/store/placement.ts";
import type { Transaction, Write } from "../../machinery/store/rpc.ts";
import { compareTexts } from "../../machinery/text.ts";
import type { Staged } from "../contracts/admission.ts";
import type { Call } from "../contracts/call.ts";
import type { Cluster } from "../contracts/cluster.ts";
import { Storage } from "../storage/storage.ts";
import type { Current } from "../storage/writes.ts";
import { type Adoption, adopt, statusOf, withoutExport } from "./adoption.ts";
import { seekEntry } from "./entry.ts";
import { bytesOf, excessOf, type Obstacle, type Offer } from "./offer.ts";
import { commitStaged, type SharingParts } from "./parts.ts";
import { type Link, setRegistered } from "./register.ts";

/** How a consumer stands with an export, once its own objects say so. */
export type Outcome = {
  readonly provider: Cluster | undefined;
  readonly hasBinding: boolean;
  readonly bound?: BoundExportSpec;
  readonly refusal?: Obstacle;
};

/** One attempt to make a consumer's bindings to one export, and what it keeps of that export, agree with the provider. */
export class Binder {
  readonly #parts: SharingParts;
  readonly #call: Call;
  readonly #link: Link;

  constructor(parts: SharingParts, call: Call, link: Link) {
    this.#parts = parts;
    this.#call = call;
    this.#link = link;
  }

  /** The names of the bindings to the export, oldest first. */
  bindings(): string[] {
    const { configuration } = this.#call.cluster;
    return bindingsIn(configuration)
      .filter(
        ({ reference }) => printExportName(exportNamedBy(reference, configuration)) === printExportName(this.#link),
      )
      .sort((a, b) => compareTexts(a.createdAt + a.name, b.createdAt + b.name))
      .map(({ name }) => name);
  }

  /** Gives nothing if it has to start again, under a later configuration. */
  async run(): Promise<Outcome | undefined> {
    const { tenants, builtin } = this.#parts;
    const [call, link] = [this.#call, this.#link];
    const names = this.bindings();
    if (!names.length && listingOf(call.cluster.configuration, link)) return this.#createListed();
    // It registers first, so a change that it does not find in the provider will be brought to it.
    if (names.length) await setRegistered(tenants, link, true);
    const provider = await tenants.findLatest(link.provider);
    const before = await this.#read(boundExports, printExportName(link));
    const holder = names.find((name) => name === before?.object.spec.binding) ?? names[0];
    if (holder === undefined) return { provider, hasBinding: false };

    for (const name of names) if (name !== holder && !(await this.#refuseTwin(name, holder))) return undefined;
    const binding = await this.#read(apiBindings, holder);
    if (!binding) return undefined;
    if (isReleased(binding.object) && (await this.#isEmptied(before?.object.spec)))
      return this.#remove(binding, before);

    const entry = await seekEntry(builtin, call.cluster, provider, link, before?.object.spec);
    using _room = "offer" in entry ? await call.cluster.share.hold(roomFor(entry.offer)) : undefined;
    const adoption =
      "offer" in entry
        ? await adopt(call, entry, { ...link, binding: holder }, before?.object.spec, (...schema) =>
            this.#schemaWrites(...schema),
          )
        : withoutExport(before?.object.spec, entry);
    const isKept = await this.#keep(binding, before, adoption);
    return isKept ? { provider, hasBinding: true, bound: adoption.bound, refusal: adoption.refusal } : undefined;
  }

  async #createListed(): Promise<undefined> {
    const { provider: path, export: name } = this.#link;
    const isTaken = this.#call.cluster.configuration.get(apiBindings, "", name) !== undefined;
    const metadata = {
      name: isTaken ? `${name.slice(0, 200)}-${crypto.randomUUID().slice(0, 8)}` : name,
      generation: 1,
    };
    const spec = { reference: { export: { path, name } } };
    // If another run has just created it, the name that was free no longer is.
    await this.#commit(await this.#stage(apiBindings, undefined, { metadata, spec }), {
      guards: [keyOf(apiBindings, "", name)],
    });
    return undefined;
  }

  async #refuseTwin(name: string, holder: string): Promise<boolean> {
    const twin = await this.#read(apiBindings, name);
    if (!twin) return false;
    const refusal = { reason: "NamingConflicts", message: `the APIBinding ${holder} binds this export already` };
    const status = statusOf(twin.object, withoutExport(undefined, refusal), this.#call.now());
    return this.#commit(
      await this.#stage(apiBindings, twin, isReleased(twin.object) ? undefined : { ...twin.object, status }),
    );
  }

  async #isEmptied(bound: BoundExportSpec | undefined): Promise<boolean> {
    for (const { outline } of bound?.resources ?? []) {
      const resource = { group: outline.group, plural: outline.requested.plural };
      const [isOccupied] = await this.#call.cluster.storeOf(resource).occupied([resourcePrefix(resource)]);
      if (isOccupied) return false;
    }
    return true;
  }

  async #remove(binding: Current<APIBinding>, bound: Current<BoundExport> | undefined): Promise<undefined> {
    const staged = [...(await this.#stage(apiBindings, binding)), ...(await this.#stage(boundExports, bound))];
    const writes: Write[] = [];
    for (const { outline } of bound?.object.spec.resources ?? [])
      writes.push(...(await this.#schemaWrites(outline.name)));
    await this.#commit(staged, { writes });
    return undefined;
  }

  async #keep(
    binding: Current<APIBinding>,
    before: Current<BoundExport> | undefined,
    adoption: Adoption,
  ): Promise<boolean> {
    const { bound, writes } = adoption;
    const staged: Staged[] = [];
    const metadata = before?.object.metadata ?? { name: printExportName(this.#link) };
    if (bound) staged.push(...(await this.#stage(boundExports, before, { metadata, spec: bound })));
    const answered = this.#withListedAnswers(binding.object, bound);
    const status = statusOf(answered, adoption, this.#call.now());
    staged.push(...(await this.#stage(apiBindings, binding, { ...answered, status })));
    // A slower run must not undo what a later one has brought.
    const guards = [
      keyOf(boundExports, "", printExportName(this.#link)),
      keyOf(apiBindings, "", binding.object.metadata.name ?? ""),
      ...(bound?.resources ?? []).map(({ outline }) => keyOf(customResourceDefinitions, "", outline.name)),
    ];
    return this.#commit(staged, { writes, guards });
  }

  /** Without a spec, it deletes the schema. No controller follows these writes. */
  async #schemaWrites(name: string, spec?: APIResourceSchema["spec"]): Promise<Write[]> {
    const kept = await this.#read(boundSchemas, name);
    const staged = await this.#stage(boundSchemas, kept, spec && { metadata: kept?.object.metadata ?? { name }, spec });
    return staged.map(({ write }) => write);
  }

  #withListedAnswers(binding: APIBinding, bound: BoundExportSpec | undefined): APIBinding {
    if (!bound?.isAvailable || !listingOf(this.#call.cluster.configuration, this.#link)?.acceptClaims) return binding;
    const permissionClaims = acceptanceOf(bound.claims);
    if (deepEqual(permissionClaims, binding.spec.permissionClaims ?? [])) return binding;
    const generation = Number(binding.metadata.generation) + 1;
    return withMetadata({ ...binding, spec: { ...binding.spec, permissionClaims } }, { generation });
  }

  async #read<T extends KubeObject>(resource: Resource<T>, name: string): Promise<Current<T> | undefined> {
    return (await Storage.open(this.#call, resource)).read("", name);
  }

  /** Nothing, if that is how it is already. */
  async #stage<T extends KubeObject>(
    resource: Resource<T>,
    current: Current<T> | undefined,
    wanted?: T,
  ): Promise<Staged[]> {
    const stamp = current ? {} : { uid: crypto.randomUUID(), creationTimestamp: timestamp(this.#call.now()) };
    const next = wanted && canonical(resource, withMetadata(wanted, stamp));
    if (deepEqual(next, current?.object)) return [];
    return [await (await Storage.open(this.#call, resource)).stage(current, next)];
  }

  #commit(staged: readonly Staged[], more?: Partial<Transaction>): Promise<boolean> {
    return commitStaged(this.#parts, this.#call, this.#call.cluster.store(MAIN), staged, more);
  }
}

function isReleased({ metadata }: APIBinding): boolean {
  return metadata.deletionTimestamp !== undefined && !metadata.finalizers?.length;
}

/** Each schema is read and printed. */
function roomFor(offer: Offer): number {
  return excessOf(offer) ? 0 : 2 * bytesOf(offer);
}
