import type { APIGroupDiscovery, APIGroupDiscoveryList } from "../apis/generated/apidiscovery.v2.ts";
import { apiVersionOf, qualified, splitApiVersion } from "../machinery/object.ts";
import { ignoreNotFound, StatusError } from "../machinery/status.ts";
import type { ResourceRef } from "./ref.ts";
import type { Transport } from "./transport.ts";

export type DiscoveredResource = ResourceRef & {
  readonly group: string;
  readonly version: string;
  readonly singular: string;
  readonly verbs: readonly string[];
  readonly shortNames: readonly string[];
  readonly categories: readonly string[];
  readonly subresources: readonly string[];
  /** Whether this is the best version that serves the resource. */
  readonly isPreferred: boolean;
};

export type Discovery = {
  /** In the server's order of preference, by group and then by version. */
  readonly resources: readonly DiscoveredResource[];
  /** Group versions whose server is not answering: their resources may be missing above. */
  readonly stale: readonly string[];
};

const AGGREGATED = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList";

function resourcesOf({ metadata, versions = [] }: APIGroupDiscovery): DiscoveredResource[] {
  const group = metadata.name ?? "";
  const seen = new Set<string>();
  return versions.flatMap(({ version, resources = [] }) =>
    resources.flatMap(({ resource: plural, responseKind, ...entry }) => {
      // An entry without a kind only holds subresources.
      if (!responseKind?.kind) return [];
      const isPreferred = !seen.has(plural);
      seen.add(plural);
      return {
        apiVersion: apiVersionOf(group, version),
        group,
        version,
        kind: responseKind.kind,
        plural,
        singular: entry.singularResource,
        isNamespaced: entry.scope === "Namespaced",
        verbs: entry.verbs ?? [],
        shortNames: entry.shortNames ?? [],
        categories: entry.categories ?? [],
        subresources: (entry.subresources ?? []).map(({ subresource }) => subresource),
        isPreferred,
      };
    }),
  );
}

export async function discover(transport: Transport, signal?: AbortSignal): Promise<Discovery> {
  const read = (path: string): Promise<APIGroupDiscoveryList> =>
    transport.request(path, { accept: AGGREGATED, signal });
  // An export's URL has the core group only if it claims something there.
  const lists = await Promise.all([read("/api").catch(ignoreNotFound), read("/apis")]);
  const groups = lists.flatMap((list) => list?.items ?? []);
  const stale = groups.flatMap(({ metadata, versions = [] }) =>
    versions
      .filter(({ freshness }) => freshness === "Stale")
      .map(({ version }) => apiVersionOf(metadata.name ?? "", version)),
  );
  return { resources: groups.flatMap(resourcesOf), stale };
}

/** The resource of a kind: in this very version if that is served, else in the group's best. */
export function findKind({ resources }: Discovery, apiVersion: string, kind: string): DiscoveredResource | undefined {
  const { group } = splitApiVersion(apiVersion);
  const versions = resources.filter((resource) => resource.group === group && resource.kind === kind);
  return versions.find((resource) => resource.apiVersion === apiVersion) ?? versions[0];
}

/** The resource that a person means by `deploy`, `Deployment`, `deployments.apps` or `deployments.v1.apps`. */
export function findNamed({ resources }: Discovery, text: string): DiscoveredResource | undefined {
  const wanted = text.toLowerCase();
  const answersTo = (names: readonly string[], { group, version }: DiscoveredResource): boolean =>
    names.some((name) => [name, qualified(name, group), qualified(`${name}.${version}`, group)].includes(wanted));
  return (
    resources.find((each) => answersTo([each.plural, each.singular, each.kind.toLowerCase()], each)) ??
    resources.find((each) => answersTo(each.shortNames, each))
  );
}

export function noMatch(what: string): StatusError {
  return new StatusError(404, "NoMatch", `the server doesn't have ${what}`);
}
