import { type DiscoveredResource, type Discovery, discover, findKind, findNamed, noMatch } from "./discovery.ts";
import type { ApiObject, ResourceRef } from "./ref.ts";
import { ResourceClient } from "./resource.ts";
import { Transport } from "./transport.ts";

/** A connection to one Kubernetes API server. It holds no socket and no timer, so there is nothing to close. */
export class Client extends Transport {
  #discovery: Discovery | undefined;

  resource<T extends ApiObject>(ref: ResourceRef<T>, namespace?: string): ResourceClient<T> {
    return new ResourceClient(this, ref, namespace);
  }

  /** Everything that the server serves now. */
  async discover(signal?: AbortSignal): Promise<Discovery> {
    this.#discovery = await discover(this, signal);
    return this.#discovery;
  }

  /** The resource of a manifest or an owner reference. Refuses with the reason `NoMatch`. */
  resourceForKind(apiVersion: string, kind: string): Promise<DiscoveredResource> {
    return this.#find((known) => findKind(known, apiVersion, kind), `a kind "${kind}" in "${apiVersion}"`);
  }

  /** The resource for a name as kubectl takes it. Refuses with the reason `NoMatch`. */
  resourceNamed(name: string): Promise<DiscoveredResource> {
    return this.#find((known) => findNamed(known, name), `a resource type "${name}"`);
  }

  /** A miss asks the server again, since the kind may be new. */
  async #find(search: (known: Discovery) => DiscoveredResource | undefined, what: string): Promise<DiscoveredResource> {
    const found = (this.#discovery && search(this.#discovery)) ?? search(await this.discover());
    if (!found) throw noMatch(what);
    return found;
  }
}
