// edgeplane with a kind, an admission plugin, a controller and a bootstrap hook of its own.
import { core, customResource } from "edgeplane/client";
import {
  type AdmissionPlugin,
  age,
  type BootstrapHook,
  type Controller,
  column,
  createServer,
  defineResource,
  dnsLabel,
  forbidden,
  fromSchema,
  type KubeObject,
  withMetadata,
} from "edgeplane/server";

type Project = KubeObject & { spec: { team: string; tier?: string } };

const GROUP = "examples.edgeplane.dev";
const CREATOR = `${GROUP}/creator`;

/** Served to every tenant, with no CRD. */
const projects = defineResource<Project>({
  group: GROUP,
  kind: "Project",
  names: { plural: "projects" },
  scope: "Cluster",
  nameRule: dnsLabel,
  ...fromSchema<Project>({
    type: "object",
    required: ["spec"],
    properties: {
      spec: {
        type: "object",
        required: ["team"],
        properties: {
          team: { type: "string", pattern: "^[a-z]{1,30}$" },
          tier: { type: "string", enum: ["free", "paid"], default: "free" },
        },
      },
    },
  }),
  columns: [column("Team", ({ spec }) => spec.team), age],
});

const { apiVersion, kind, plural, isNamespaced } = projects;
/** How the client names the same resource. */
const projectRef = customResource<Project>({ apiVersion, kind, plural, isNamespaced });

/** Notes who made each Project, and keeps that from being changed. */
const creator: AdmissionPlugin = {
  name: "ProjectCreator",
  mutate({ call, operation, resource, object }): KubeObject | undefined {
    if (resource !== projects || operation !== "CREATE" || !object) return undefined;
    return withMetadata(object, { annotations: { ...object.metadata.annotations, [CREATOR]: call.user.username } });
  },
  validate({ resource, name, object, previous }): void {
    if (resource !== projects || !object || !previous) return;
    if (object.metadata.annotations?.[CREATOR] !== previous.metadata.annotations?.[CREATOR])
      throw forbidden(resource, name, `the annotation ${CREATOR} may not be changed`);
  },
};

/** Gives each Project a namespace, which the garbage collector removes with it. */
const projectNamespaces: Controller = {
  name: "project-namespaces",
  triggers: ({ resource, next }) => (resource === projects && next ? [{ key: next.metadata.name ?? "" }] : []),
  async reconcile(name, { client }): Promise<undefined> {
    const project = await client.resource(projectRef).getOrUndefined(name);
    if (!project) return;
    const owner = { apiVersion, kind, name, uid: project.metadata.uid ?? "" };
    const metadata = { name: `project-${name}`, labels: { team: project.spec.team }, ownerReferences: [owner] };
    await client.resource(core.namespaces).apply({ metadata }, { force: true });
  },
};

/** An apply, so that running twice does no harm. */
const starterProject: BootstrapHook = {
  name: "starter-project",
  run: ({ client }) => client.resource(projectRef).apply({ metadata: { name: "starter" }, spec: { team: "everyone" } }),
};

const server = createServer({
  resources: [projects],
  plugins: [creator],
  controllers: [projectNamespaces],
  bootstrap: [starterProject],
});

export default server.worker;
export const Store = server.Store;
export { Control } from "edgeplane/server";
