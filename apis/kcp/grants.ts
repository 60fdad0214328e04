// What a provider may do in a consumer. Every way in asks here, of the consumer's own configuration.

import type { Configuration } from "../../machinery/configuration.ts";
import type { User } from "../../machinery/object.ts";
import { ALL_VERBS, type Verb } from "../../machinery/resource.ts";
import { type Selector, toSelector } from "../../machinery/selectors/selector.ts";
import type { GroupResource } from "../../machinery/status.ts";
import { apiBindings, type BindingView, exportNamedBy } from "./bindings.ts";
import type { BoundExportSpec } from "./bound.ts";
import { isVersionOf } from "./older-version.ts";
import type { AppliedClaim, Claim, OfferedClaim } from "./types.ts";

export type Grant = {
  readonly verbs: readonly Verb[];
  /** Only objects with these labels. */
  readonly selector: Selector;
  /** Only the object of this name. */
  readonly name?: string;
};

export function verbsOf({ verbs }: Pick<Claim, "verbs">): Verb[] {
  return ALL_VERBS.filter((verb) => verbs.includes(verb) || verbs.includes("*"));
}

/** Whether objects can be shown across all consumers, which takes a copy that serves both verbs. */
export function isWatchable(verbs: readonly Verb[]): boolean {
  return verbs.includes("list") && verbs.includes("watch");
}

/** What is both asked for and accepted. */
export function appliedClaims(offered: readonly OfferedClaim[], accepted: readonly AppliedClaim[]): AppliedClaim[] {
  return accepted.flatMap(({ group, resource, verbs, selector }) => {
    const asked = offered.find((claim) => claim.group === group && claim.resource === resource);
    if (!asked) return [];
    const agreed = verbs.includes("*") ? asked.verbs : verbsOf(asked).filter((verb) => verbs.includes(verb));
    return agreed.length ? { group, resource, verbs: agreed, selector } : [];
  });
}

export function grantFor(
  configuration: Configuration,
  bound: BoundExportSpec,
  resource: GroupResource,
): Grant | undefined {
  const binding = configuration.get<BindingView>(apiBindings, "", bound.binding);
  if (!binding || !bound.isAvailable) return undefined;
  // A snapshot may name another export's binding, and then nothing would ask whether this tenant may bind.
  const named = exportNamedBy(binding.reference, configuration);
  if (named.provider !== bound.provider || named.export !== bound.export) return undefined;
  if (isVersionOf(resource, apiBindings)) return { verbs: ["get", "list", "watch"], selector: [], name: bound.binding };
  const { group, plural } = resource;
  if (
    bound.resources.some(
      ({ outline, isExported }) => isExported && outline.group === group && outline.requested.plural === plural,
    )
  )
    return { verbs: ALL_VERBS, selector: [] };
  const accepted = binding.accepted.filter((claim) => claim.group === group && claim.resource === plural);
  const [claim] = accepted.length ? appliedClaims(bound.claims, accepted) : [];
  return claim && { verbs: verbsOf(claim), selector: toSelector(claim.selector) };
}

/** Who a provider is in its consumers. Its own users and groups mean nothing there. */
export function providerUser(provider: string, exportName: string): User {
  return {
    username: `system:apiexport:${provider}:${exportName}`,
    groups: ["system:apiexports", "system:authenticated"],
  };
}

/** Who a consumer is in the provider's RBAC. It is not in `system:authenticated`, which are the provider's own people. */
export function consumerUser(consumer: string): User {
  return { username: `system:tenant:${consumer}`, groups: ["system:tenants"] };
}
