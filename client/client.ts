import { type DiscoveredResource, type Discovery, discover, findKind, findNamed, noMatch } from "./discovery.ts";
import { type ApiObject, type ResourceRef, segment } from "./ref.ts";
import { ResourceClient } from "./resource.ts";
import { administratorTokens, splitServer } from "./tenants.ts";
import { type ClientOptions, Transport } from "./transport.ts";

/** A connection to one Kubernetes API server. It holds no socket and no timer, so there is nothing to close. */
export class Client extends Transport {
  #discovery: Discovery | undefined;

  resource<T extends ApiObject>(ref: ResourceRef<T>, namespace?: string): ResourceClient<T> {
    return new ResourceClient(this, ref, namespace);
  }

  /** For a client of `root`: a client of another tenant. Without a `token`, it acts as that tenant's administrator. */
  forTenant(name: string, options: Partial<ClientOptions> = {}): Client {
    const server = `${splitServer(this.options.server).base}/clusters/${segment("tenant", name)}`;
    return new Client({ ...this.options, server, token: administratorTokens(this, name), ...options });
  }

  /**
   * For a client of a provider: a client of an export's URL, in one consumer or across all. If the client reaches its
   * tenant by a hostname, the export is named `PROVIDER/EXPORT`.
   */
  forExport(name: string, consumer = "*"): Client {
    const { base, tenant } = splitServer(this.options.server);
    const [provider, exported] = name.includes("/") ? name.split("/") : [tenant, name];
    if (!provider) throw new TypeError(`the server's URL names no tenant, so the export must be PROVIDER/${name}`);
    const path = `${segment("provider", provider)}/${segment("export", exported)}/clusters/${segment("tenant", consumer)}`;
    return new Client({ ...this.options, server: `${base}/services/apiexport/${path}` });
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
