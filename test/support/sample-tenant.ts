import type { Api, Body } from "./api.ts";

export const SHOP = "/api/v1/namespaces/shop";
export const WIDGETS = "/apis/example.com/v1/namespaces/shop/widgets";
export const LEASES = "/apis/coordination.k8s.io/v1/namespaces/shop/leases";
/** Keeps the namespace `closing` from going, so that its deletion is pending for as long as a test likes. */
export const HELD = "/api/v1/namespaces/closing/configmaps/held";
/** The Tenant that gives the sample a store of each sort. */
export const SAMPLE_SPEC = { ownStores: ["example.com"] };

const CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
const RBAC = "/apis/rbac.authorization.k8s.io/v1/namespaces/shop";
const COLLECTIONS = [
  "/api/v1/namespaces",
  ...["configmaps", "secrets", "services", "serviceaccounts", "pods", "resourcequotas"].map(
    (kind) => `${SHOP}/${kind}`,
  ),
  "/apis/apps/v1/deployments",
  "/apis/autoscaling/v2/horizontalpodautoscalers",
  "/apis/batch/v1/cronjobs",
  `${RBAC}/roles`,
  `${RBAC}/rolebindings`,
  CRDS,
  WIDGETS,
  LEASES,
];

function widgetDefinition(): object {
  const spec = { type: "object", properties: { size: { type: "integer", default: 1 } } };
  const schema = { openAPIV3Schema: { type: "object", properties: { spec } } };
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: "widgets.example.com" },
    spec: {
      ...{ group: "example.com", scope: "Namespaced", names: { plural: "widgets", kind: "Widget" } },
      versions: ["v1", "v2"].map((name) => ({ name, served: true, storage: name === "v1", schema })),
    },
  };
}

async function createWorkloads(api: Api): Promise<void> {
  const [metadata, labels, containers] = [{ name: "web" }, { app: "web" }, [{ name: "web", image: "web:1" }]];
  const template = { metadata: { labels }, spec: { containers } };
  await api.create("/apis/apps/v1/namespaces/shop/deployments", {
    metadata,
    spec: { selector: { matchLabels: labels }, template },
  });
  await api.create("/apis/autoscaling/v1/namespaces/shop/horizontalpodautoscalers", {
    metadata,
    spec: { maxReplicas: 3, scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name: "web" } },
  });
  const jobTemplate = { spec: { template: { spec: { containers, restartPolicy: "Never" } } } };
  await api.create("/apis/batch/v1/namespaces/shop/cronjobs", { metadata, spec: { schedule: "@daily", jobTemplate } });
  await api.create(`${SHOP}/pods`, { metadata: { ...metadata, labels }, spec: { containers, nodeName: "one" } });
  await api.create(`${SHOP}/services`, {
    metadata,
    spec: { type: "NodePort", ports: [{ port: 80, nodePort: 30080 }] },
  });
  await api.create(`${SHOP}/resourcequotas`, { metadata, spec: { hard: { secrets: "5" } } });
  await api.until(`${SHOP}/resourcequotas/web`, ({ body }) => body.status.used?.secrets === "1");
}

/** Many kinds, a Secret, a CRD, every store, owners across stores, and a namespace that is being deleted. */
export async function fillSample(api: Api): Promise<void> {
  for (const name of ["shop", "closing"]) await api.create("/api/v1/namespaces", { metadata: { name } });
  await api.until(`${SHOP}/serviceaccounts/default`, ({ status }) => status === 200);
  await api.create(`${SHOP}/secrets`, { metadata: { name: "login" }, stringData: { password: "throwaway" } });
  await createWorkloads(api);
  const rules = [{ apiGroups: [""], resources: ["configmaps"], verbs: ["get"] }];
  await api.create(`${RBAC}/roles`, { metadata: { name: "reader" }, rules });
  await api.create(`${RBAC}/rolebindings`, {
    metadata: { name: "reader" },
    roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "Role", name: "reader" },
    subjects: [{ kind: "ServiceAccount", name: "default", namespace: "shop" }],
  });

  const owner = await api.create(`${SHOP}/configmaps`, {
    metadata: { name: "owner" },
    data: { text: "größe\t\u2028\n" },
  });
  const ownerReferences = [{ apiVersion: "v1", kind: "ConfigMap", name: "owner", uid: owner.metadata.uid }];
  const metadata = { name: "dependent", ownerReferences };
  await api.create(CRDS, widgetDefinition());
  await api.until(`${CRDS}/widgets.example.com`, ({ body }) => body.status.conditions?.length);
  await api.create(WIDGETS, { apiVersion: "example.com/v1", kind: "Widget", metadata, spec: {} });
  await api.create(LEASES, { metadata, spec: { holderIdentity: "one" } });
  await api.create(`${SHOP}/events`, { metadata: { name: "made" }, involvedObject: { namespace: "shop" } });

  await api.create("/api/v1/namespaces/closing/configmaps", {
    metadata: { name: "held", finalizers: ["example.com/hold"] },
  });
  await api.delete("/api/v1/namespaces/closing");
  await api.until("/api/v1/namespaces/closing", ({ body }) => JSON.stringify(body.status).includes("example.com/hold"));
}

/** The sample's objects, but for their resourceVersions, its Event, which expires, and the namespace that is closing. */
export async function contentsOf(api: Api): Promise<Record<string, Body[]>> {
  const lists = COLLECTIONS.map(async (path) => {
    const items: Body[] = (await api.get(path)).body.items;
    const lasting = items.filter(({ metadata }) => metadata.name !== "closing");
    return [path, lasting.map(({ metadata: { resourceVersion: _, ...metadata }, ...rest }) => ({ metadata, ...rest }))];
  });
  return Object.fromEntries(await Promise.all(lists));
}

/** Passes only if the indexes and jobs behind the sample's objects are in place. It uses the sample up. */
export async function exerciseSample(api: Api): Promise<void> {
  const spec = { type: "NodePort", ports: [{ port: 80, nodePort: 30080 }] };
  const { status } = await api.post(`${SHOP}/services`, { metadata: { name: "rival" }, spec });
  if (status !== 422) throw new Error(`a second claim to a node port was answered with ${status}`);
  await api.until(
    `${SHOP}/pods?labelSelector=app=web&fieldSelector=spec.nodeName=one`,
    ({ body }) => body.items.length,
  );
  await api.delete(`${SHOP}/configmaps/owner`);
  await api.patch(HELD, "merge", { metadata: { finalizers: null } });
  for (const path of [`${WIDGETS}/dependent`, `${LEASES}/dependent`, "/api/v1/namespaces/closing"])
    await api.until(path, (answer) => answer.status === 404);
}
