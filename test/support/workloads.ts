type Extras = { spec?: object; pod?: object; annotations?: Record<string, string> };

export const PODS = "/api/v1/namespaces/default/pods";
export const APPS = "/apis/apps/v1/namespaces/default";
export const JOBS = "/apis/batch/v1/namespaces/default/jobs";

export function pod(name: string, spec: object = {}, metadata: object = {}) {
  return { metadata: { name, ...metadata }, spec: { containers: [{ name: "main", image: "app:1" }], ...spec } };
}

function template(app: string, { pod: spec, annotations }: Extras) {
  return { metadata: { labels: { app }, annotations }, spec: pod(app, spec).spec };
}

/** A Deployment, ReplicaSet, StatefulSet or DaemonSet whose pods have the label `app=NAME`. */
export function workload(name: string, extras: Extras = {}) {
  const selector = { matchLabels: { app: name } };
  return { metadata: { name }, spec: { selector, template: template(name, extras), ...extras.spec } };
}

export function job(name: string, extras: Extras = {}) {
  const ending = { ...extras, pod: { restartPolicy: "Never" } };
  return { metadata: { name }, spec: { template: template(name, ending), ...extras.spec } };
}
