import { Api, type Body } from "./api.ts";
import { newTenant } from "./server.ts";

export const KCP = "/apis/apis.kcp.io/v1alpha2";
export const SCHEMAS = "/apis/apis.kcp.io/v1alpha1/apiresourceschemas";
export const EXPORT = `${KCP}/apiexports/widgets`;
export const BINDING = `${KCP}/apibindings/widgets`;
export const ALL_WIDGETS = "/apis/example.com/v1/widgets";
export const WIDGETS = "/apis/example.com/v1/namespaces/default/widgets";
const RBAC = "/apis/rbac.authorization.k8s.io/v1";

export function widgetVersion(name: string, more: object = {}): Body {
  const size = { type: "integer", default: 1, "x-kubernetes-validations": [{ rule: "self < 1000000" }] };
  const spec = { type: "object", default: {}, properties: { size, color: { type: "string" } } };
  const status = { type: "object", "x-kubernetes-preserve-unknown-fields": true };
  return {
    name,
    served: true,
    storage: true,
    subresources: { status: {} },
    selectableFields: [{ jsonPath: ".spec.color" }],
    schema: { type: "object", properties: { spec, status } },
    ...more,
  };
}

export function widgetSchema(prefix = "one", spec: object = {}): Body {
  return {
    apiVersion: "apis.kcp.io/v1alpha1",
    kind: "APIResourceSchema",
    metadata: { name: `${prefix}.widgets.example.com` },
    spec: {
      group: "example.com",
      names: { plural: "widgets", kind: "Widget" },
      scope: "Namespaced",
      versions: [widgetVersion("v1")],
      ...spec,
    },
  };
}

export function widgetDefinition(versions = [widgetVersion("v1")]): Body {
  const asCrd = versions.map(({ schema, ...version }) => ({ ...version, schema: { openAPIV3Schema: schema } }));
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: "widgets.example.com" },
    spec: { ...widgetSchema().spec, versions: asCrd },
  };
}

export function exported(prefix: string): Body[] {
  return [{ group: "example.com", name: "widgets", schema: `${prefix}.widgets.example.com` }];
}

export function widget(name: string, spec: object = {}, metadata: object = {}): Body {
  return { apiVersion: "example.com/v1", kind: "Widget", metadata: { name, ...metadata }, spec };
}

export function bindingTo(provider: Api, permissionClaims?: object[], name = "widgets"): Body {
  const spec = { reference: { export: { path: provider.name, name } }, permissionClaims };
  return { apiVersion: "apis.kcp.io/v1alpha2", kind: "APIBinding", metadata: { name }, spec };
}

export function accepted(claim: object, selector: object = { matchAll: true }): Body {
  return { ...claim, selector, state: "Accepted" };
}

export async function grant(tenant: Api, name: string, subject: object, rule: object): Promise<void> {
  await tenant.create(`${RBAC}/clusterroles`, { metadata: { name }, rules: [{ apiGroups: ["apis.kcp.io"], ...rule }] });
  const roleRef = { apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", name };
  await tenant.create(`${RBAC}/clusterrolebindings`, { metadata: { name }, roleRef, subjects: [subject] });
}

/** Makes a tenant export Widgets, and unless it is closed, lets every tenant bind them. */
export async function exportWidgets(provider: Api, permissionClaims?: object[], isClosed = false): Promise<Api> {
  await provider.create(SCHEMAS, widgetSchema());
  const spec = { resources: exported("one"), permissionClaims };
  await provider.create(`${KCP}/apiexports`, { metadata: { name: "widgets" }, spec });
  const everyone = { kind: "Group", name: "system:tenants" };
  if (!isClosed) await grant(provider, "bind", everyone, { resources: ["apiexports"], verbs: ["bind"] });
  return provider;
}

export async function newProvider(permissionClaims?: object[], isClosed = false): Promise<Api> {
  return exportWidgets(await newTenant(), permissionClaims, isClosed);
}

export async function newConsumer(provider: Api, permissionClaims?: object[], spec?: object): Promise<Api> {
  const consumer = await newTenant(spec);
  await consumer.create(`${KCP}/apibindings`, bindingTo(provider, permissionClaims));
  return consumer;
}

/** The export's URL, under the provider's token: for one consumer, or across all. */
export function through(provider: Api, consumer?: { name: string }): Api {
  const { origin } = new URL(provider.url);
  const url = `${origin}/services/apiexport/${provider.name}/widgets/clusters/${consumer?.name ?? "*"}`;
  return new Api({ ...provider, url });
}

export function tenantOf({ metadata }: Body): string {
  return metadata.annotations["kcp.io/cluster"];
}

export function conditionIn({ status }: Body, type: string): Body {
  return status.conditions.find((condition: Body) => condition.type === type);
}
