import { validatingAdmissionPolicies } from "../apis/admissionregistration/policies.ts";
import { expressionWarnings, type Matched } from "../apis/admissionregistration/type-checking.ts";
import { definitionsIn } from "../apis/apiextensions/index.ts";
import { fromSchema } from "../apis/from-schema.ts";
import { builtinResources } from "../apis/index.ts";
import { admissionregistration, ignoreNotFound } from "../client/index.ts";
import type { Controller } from "../machinery/controller.ts";
import { splitApiVersion } from "../machinery/object.ts";
import type { Schema } from "../machinery/schema/schema.ts";
import { compareTexts } from "../machinery/text.ts";
import type { ControllerContext } from "./context.ts";

type Served = Omit<Matched, "schema"> & { readonly plural: string; load(): Promise<Schema | undefined> };

/** As many as Kubernetes checks. */
const MAX_KINDS = 10;
/** Whoever has just written a policy can write it again without a conflict, and a CRD applied with it is there by then. */
const DELAY_MS = 10_000;

function servedKinds({ configuration, definitions }: ControllerContext): Served[] {
  const builtin = builtinResources.map(({ group, version, kind, plural, type }) => ({
    group,
    version,
    kind,
    plural,
    load: async () => type.schema,
  }));
  const custom = definitionsIn(configuration).flatMap((view) =>
    view.served.map(
      ({ name: version }): Served => ({
        ...{ group: view.group, version, kind: view.requested.kind, plural: view.requested.plural },
        async load() {
          const defined = (await definitions.read(view))?.spec.versions?.find(({ name }) => name === version);
          return defined?.schema && fromSchema(defined.schema.openAPIV3Schema as Schema).type.schema;
        },
      }),
    ),
  );
  return [...builtin, ...custom];
}

/** Writes to a ValidatingAdmissionPolicy's status where its expressions do not fit the kinds that it names outright. */
export const policyTypes: Controller<ControllerContext> = {
  name: "policy-types",

  triggers({ resource, previous, next, now }) {
    const isChanged =
      resource === validatingAdmissionPolicies && next && next.metadata.generation !== previous?.metadata.generation;
    return isChanged ? [{ key: next.metadata.name ?? "", dueAt: now + DELAY_MS }] : [];
  },

  async reconcile(name, context) {
    const policies = context.client.resource(admissionregistration.validatingAdmissionPolicies);
    const policy = await policies.getOrUndefined(name);
    if (!policy || policy.status.observedGeneration === policy.metadata.generation) return undefined;
    const { matchConstraints, paramKind } = policy.spec;
    const served = servedKinds(context);
    const named = served.filter(({ group, version, plural }) =>
      matchConstraints?.resourceRules?.some(
        (rule) =>
          rule.apiGroups?.includes(group) && rule.apiVersions?.includes(version) && rule.resources?.includes(plural),
      ),
    );
    const order = ({ group, version, kind }: Served): string => `${group} ${version} ${kind}`;
    const kinds: Matched[] = [];
    for (const one of named.sort((a, b) => compareTexts(order(a), order(b))).slice(0, MAX_KINDS)) {
      const schema = await one.load();
      if (schema) kinds.push({ ...one, schema });
    }
    const home = splitApiVersion(paramKind?.apiVersion ?? "");
    const params = served.find(
      ({ group, version, kind }) => kind === paramKind?.kind && group === home.group && version === home.version,
    );
    const typeChecking = { expressionWarnings: expressionWarnings(policy.spec, kinds, await params?.load()) };
    const status = { ...policy.status, observedGeneration: policy.metadata.generation, typeChecking };
    await policies.updateStatus({ ...policy, status }).catch(ignoreNotFound);
    return undefined;
  },
};
