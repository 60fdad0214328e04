import { tenants } from "../../apis/tenancy/index.ts";
import { printJson } from "../../machinery/json.ts";
import type { Resource } from "../../machinery/resource.ts";
import { ROOT_TENANT } from "../../machinery/root-token.ts";
import type { Call } from "../contracts/call.ts";
import type { Published, Resolver, ResourceName } from "../contracts/catalog.ts";

/** The kinds that are compiled into the server. Only `root` serves the group of Tenants. */
export class BuiltinResolver implements Resolver {
  readonly #inRoot: readonly Resource[];
  readonly #elsewhere: readonly Resource[];
  readonly #byName: ReadonlyMap<string, Resource>;

  constructor(resources: readonly Resource[]) {
    this.#inRoot = resources;
    this.#elsewhere = resources.filter((resource) => resource.group !== tenants.group);
    this.#byName = new Map(resources.map((one) => [`${one.group}/${one.version}/${one.plural}`, one]));
  }

  find({ cluster }: Call, { group, version, plural }: ResourceName): Resource | undefined {
    const resource = this.#byName.get(`${group}/${version}/${plural}`);
    return group !== tenants.group || cluster.address.id === ROOT_TENANT ? resource : undefined;
  }

  findStored(call: Call, name: ResourceName): Resource | undefined {
    return this.find(call, name);
  }

  summarize({ cluster }: Call): readonly Resource[] {
    return cluster.address.id === ROOT_TENANT ? this.#inRoot : this.#elsewhere;
  }

  /** The build's id vouches for Kubernetes' own kinds. A deployment may change one of its own while that stays the same. */
  publish(call: Call): Published[] {
    return this.summarize(call).map((resource) => ({
      apiVersion: resource.apiVersion,
      plural: resource.plural,
      schemaVersion: resource.type.protobuf ? "" : `${resource.kind} ${printJson(resource.type.schema)}`,
      load: () => resource,
    }));
  }
}
