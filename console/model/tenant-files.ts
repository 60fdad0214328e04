import { decodeJwt } from "jose";
import type { Client } from "../../client/index.ts";
import { core } from "../../client/index.ts";
import { download } from "../../client/snapshot.ts";
import { encodeYaml } from "../../machinery/codecs/yaml-encode.ts";
import type { JsonObject } from "../../machinery/json.ts";
import type { Trailer } from "../../machinery/snapshot/format.ts";
import { providersOf } from "../state/oidc.ts";
import { administratorToken, clientFor, tokens } from "../state/sessions.ts";

// The files that an operator downloads for a tenant.

const KUBECONFIG_SECONDS = 365 * 86_400;

/** A page cannot see the certificate that it was served under, so the authority comes from the tenant itself. */
async function kubeconfigFor(name: string, token: string, user: JsonObject = { token }): Promise<Blob> {
  const maps = clientFor(name, token).resource(core.configMaps, "default");
  const ca = (await maps.get("kube-root-ca.crt").catch(() => undefined))?.data?.["ca.crt"];
  const cluster = {
    server: `${location.origin}/clusters/${name}`,
    "certificate-authority-data": ca ? btoa(ca) : undefined,
  };
  const kubeconfig = {
    apiVersion: "v1",
    kind: "Config",
    "current-context": name,
    clusters: [{ name, cluster }],
    users: [{ name, user }],
    contexts: [{ name, context: { cluster: name, user: name } }],
  };
  return new Blob([encodeYaml(kubeconfig)]);
}

/** For whoever is signed in. An ID token soon expires, so its user's kubeconfig signs in anew, through kubelogin. */
export async function ownKubeconfig(name: string): Promise<Blob> {
  const token = tokens.value.get(name) ?? "";
  const provider = (await providersOf(name)).find(({ issuer }) => issuer === decodeJwt(token).iss);
  if (!provider) return kubeconfigFor(name, token);
  const args = [
    ...["oidc-login", "get-token", `--oidc-issuer-url=${provider.issuer}`, `--oidc-client-id=${provider.clientId}`],
    ...provider.scopes.slice(1).map((scope) => `--oidc-extra-scope=${scope}`),
  ];
  const exec = {
    apiVersion: "client.authentication.k8s.io/v1",
    command: "kubectl",
    args,
    interactiveMode: "IfAvailable",
  };
  return kubeconfigFor(name, token, { exec });
}

export async function administratorKubeconfig(name: string): Promise<Blob> {
  return kubeconfigFor(name, await administratorToken(name, KUBECONFIG_SECONDS));
}

/** The file that `edgeplane backup` writes. The browser has to hold all of it, to compute its checksum. */
export async function snapshotOf(root: Client, name: string): Promise<Blob> {
  const { header, items } = await download(root, name);
  const lines = [`${JSON.stringify(header)}\n`, ...(await Array.fromAsync(items))];
  const content = new Blob(lines);
  const sha256 = new Uint8Array(await crypto.subtle.digest("SHA-256", await content.arrayBuffer())).toHex();
  const trailer: Trailer = { objects: lines.length - 1, sha256 };
  const whole = new Blob([content, `${JSON.stringify(trailer)}\n`]);
  return new Response(whole.stream().pipeThrough(new CompressionStream("gzip"))).blob();
}

export function saveAs(name: string, content: Blob): void {
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(content), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
