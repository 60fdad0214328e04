import { TENANTS } from "./identity.ts";
import { type Api, type Body, newTenant, rootTenant } from "./server.ts";
import { PODS } from "./workloads.ts";

export const NODES = "/api/v1/nodes";
export const NEVER_READY = { "simulation.edgeplane.dev/ready": "false" };

export const condition = (object: Body, wanted: string) =>
  object.status.conditions?.find(({ type }: Body) => type === wanted);
export const isReady = (object: Body) =>
  condition(object, "Ready")?.status === "True" && !object.metadata.deletionTimestamp;
export const names = (items: Body[]) => items.map(({ metadata }) => metadata.name);
export const when = async (api: Api, path: string, holds: (body: Body) => unknown) =>
  (await api.until(path, ({ status, body }) => status === 200 && holds(body))).body;
export const gone = (api: Api, path: string) => api.until(path, ({ status }) => status === 404);
export const readyPods = async (api: Api, count: number): Promise<Body[]> =>
  (await when(api, PODS, ({ items }) => items.length === count && items.every(isReady))).items;
export const simulate = (api: Api, simulation: object | null) =>
  rootTenant().patch(`${TENANTS}/${api.name}`, "merge", { spec: { simulation } });
export const setImage = (api: Api, path: string, image: string, annotations: object | null = null) =>
  api.patch(path, "strategic", {
    spec: { template: { metadata: { annotations }, spec: { containers: [{ name: "main", image }] } } },
  });
export const rolledOut = (api: Api, path: string) =>
  when(api, path, ({ metadata, spec, status }) => {
    const counts = [status.replicas, status.updatedReplicas, status.availableReplicas];
    return status.observedGeneration === metadata.generation && counts.every((count) => count === spec.replicas);
  });

export async function simulated(nodes = 3) {
  const api = await newTenant({ simulation: { nodes } });
  await when(api, NODES, ({ items }) => items.length === nodes && items.every(({ spec }: Body) => !spec.taints));
  return api;
}
