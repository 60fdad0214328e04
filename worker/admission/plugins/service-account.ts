import { isMirror } from "../../../apis/core/pod/annotations.ts";
import { containersOf, mapContainers } from "../../../apis/core/pod/containers.ts";
import { ROOT_CA_KEY, ROOT_CA_NAME } from "../../../apis/core/root-ca.ts";
import { serviceAccounts } from "../../../apis/core/service-accounts.ts";
import type { Container, Pod, PodSpec, ServiceAccount, Volume } from "../../../apis/generated/core.v1.ts";
import { generatedName } from "../../../machinery/names.ts";
import { forbidden } from "../../../machinery/status.ts";
import type { AdmissionPlugin, AdmissionRequest } from "../../contracts/admission.ts";
import { getObject } from "../../storage/objects.ts";
import { newPod, shownName } from "./new-pod.ts";

const MOUNT_PATH = "/var/run/secrets/kubernetes.io/serviceaccount";
const VOLUME_PREFIX = "kube-api-access-";

function tokenVolume(name: string): Volume {
  const sources = [
    { serviceAccountToken: { expirationSeconds: 3607, path: "token" } },
    { configMap: { name: ROOT_CA_NAME, items: [{ key: ROOT_CA_KEY, path: ROOT_CA_KEY }] } },
    {
      downwardAPI: { items: [{ path: "namespace", fieldRef: { apiVersion: "v1", fieldPath: "metadata.namespace" } }] },
    },
  ];
  return { name, projected: { defaultMode: 0o644, sources } };
}

function withToken(spec: PodSpec): PodSpec {
  const lacksMount = ({ volumeMounts }: Container): boolean =>
    !volumeMounts?.some(({ mountPath }) => mountPath === MOUNT_PATH);
  if (![...containersOf(spec)].some(([container]) => lacksMount(container))) return spec;
  const existing = spec.volumes?.find((volume) => volume.name.startsWith(VOLUME_PREFIX));
  const name = existing?.name ?? generatedName(VOLUME_PREFIX, Math.random);
  const mount = { name, readOnly: true, mountPath: MOUNT_PATH };
  const mounted = mapContainers(spec, (container) =>
    lacksMount(container) ? { ...container, volumeMounts: [...(container.volumeMounts ?? []), mount] } : container,
  );
  return existing ? mounted : { ...mounted, volumes: [...(spec.volumes ?? []), tokenVolume(name)] };
}

function usedSecrets(spec: PodSpec): string[] {
  const ofContainers = [...containersOf(spec)].flatMap(([{ env = [], envFrom = [] }]) => [
    ...env.map(({ valueFrom }) => valueFrom?.secretKeyRef?.name),
    ...envFrom.map(({ secretRef }) => secretRef?.name),
  ]);
  return [...(spec.volumes ?? []).map(({ secret }) => secret?.secretName), ...ofContainers].filter(
    (name) => name !== undefined,
  );
}

function mirrorFault({ spec }: Pod): string | undefined {
  if (spec.serviceAccountName) return "a mirror pod may not reference service accounts";
  const sources = spec.volumes?.flatMap(({ projected }) => projected?.sources ?? []) ?? [];
  if (usedSecrets(spec).length || spec.imagePullSecrets || sources.some(({ secret }) => secret))
    return "a mirror pod may not reference secrets";
  const hasToken = sources.some(({ serviceAccountToken }) => serviceAccountToken);
  return hasToken ? "a mirror pod may not use ServiceAccountToken volume projections" : undefined;
}

function secretFault(
  { spec }: Pod,
  { metadata, secrets = [], imagePullSecrets = [] }: ServiceAccount,
): string | undefined {
  if (!/^(1|t|true)$/i.test(metadata.annotations?.["kubernetes.io/enforce-mountable-secrets"] ?? "")) return undefined;
  const unlisted =
    usedSecrets(spec).find((name) => !secrets.some((secret) => secret.name === name)) ??
    spec.imagePullSecrets?.find(({ name }) => !imagePullSecrets.some((secret) => secret.name === name))?.name;
  return (
    unlisted &&
    `the secret ${JSON.stringify(unlisted)} is not allowed because service account ${metadata.name} does not reference that secret`
  );
}

async function accountOf(request: AdmissionRequest, name: string): Promise<ServiceAccount> {
  const { call, namespace, resource } = request;
  const account = await getObject(call, serviceAccounts, namespace, name);
  if (account) return account;
  // A namespace's own is made by a job, a moment after the namespace. A pod that comes first need not fail for that.
  if (name === "default") return { metadata: { name, namespace } };
  throw forbidden(
    resource,
    shownName(request),
    `error looking up service account ${namespace}/${name}: serviceaccount ${JSON.stringify(name)} not found`,
  );
}

async function withAccount(request: AdmissionRequest, pod: Pod): Promise<Pod> {
  const name = pod.spec.serviceAccountName || "default";
  const account = await accountOf(request, name);
  const spec = {
    ...pod.spec,
    serviceAccountName: name,
    serviceAccount: name,
    imagePullSecrets: pod.spec.imagePullSecrets ?? account.imagePullSecrets,
  };
  const isMounted = spec.automountServiceAccountToken ?? account.automountServiceAccountToken ?? true;
  return { ...pod, spec: isMounted ? withToken(spec) : spec };
}

async function check(request: AdmissionRequest, pod: Pod): Promise<void> {
  const fault = isMirror(pod)
    ? mirrorFault(pod)
    : secretFault(pod, await accountOf(request, pod.spec.serviceAccountName ?? ""));
  if (fault) throw forbidden(request.resource, request.name, fault);
}

/** Gives a pod its ServiceAccount, with that account's token and pull secrets. */
export const serviceAccount: AdmissionPlugin = {
  name: "ServiceAccount",
  mutate(request) {
    const pod = newPod(request);
    return pod && !isMirror(pod) ? withAccount(request, pod) : undefined;
  },
  validate(request) {
    const pod = newPod(request);
    return pod && check(request, pod);
  },
};
