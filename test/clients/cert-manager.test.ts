// cert-manager is not part of this project. CERT_MANAGER_DIR holds its programs `controller`, `webhook` and
// `cainjector`, and its Helm chart as `chart`.
import { spawn } from "node:child_process";
import { X509Certificate } from "node:crypto";
import { once } from "node:events";
import { join } from "node:path";
import { expect, onTestFailed, onTestFinished, test } from "vitest";
import { commandLine } from "../support/command-line.ts";
import { referencePort } from "../support/reference.ts";
import { kubeconfigOf, privateServer } from "../support/server.ts";
import { condition, when } from "../support/simulation.ts";

const folder = process.env.CERT_MANAGER_DIR ?? "";
const NAMESPACE = "cert-manager";
const CERTS = "/apis/cert-manager.io/v1/namespaces/default";

function start(name: string, kubeconfig: string, flags: string[]) {
  const child = spawn(
    join(folder, name),
    [...flags, `--kubeconfig=${kubeconfig}`, "--metrics-listen-address=127.0.0.1:0"],
    {
      // The injector ignores the flag.
      env: { KUBECONFIG: kubeconfig },
    },
  );
  const closed = once(child, "close");
  const log = { text: "" };
  child.stderr.on("data", (chunk) => (log.text += chunk));
  onTestFailed(() => console.error(log.text));
  onTestFinished(async () => {
    child.kill("SIGKILL");
    await closed;
  });
  return log;
}

test.skipIf(!folder)(
  "cert-manager, with the rights of its chart, issues a Certificate (CERT_MANAGER_DIR)",
  async () => {
    const port = await referencePort();
    const route = { tenant: "*", namespace: NAMESPACE, name: "cert-manager-webhook", url: `https://127.0.0.1:${port}` };
    await using server = await privateServer({ options: { services: [route] } });
    const api = await server.newTenant({ simulation: { nodes: 1 } });
    const [helm, kubectl] = ["helm", "kubectl"].map((name) => commandLine(name, kubeconfigOf(api)));
    await helm(
      `install cert-manager ${folder}/chart -n ${NAMESPACE} --create-namespace --set crds.enabled=true --wait`,
    );

    const as = async (account: string) =>
      kubeconfigOf(api.as(await kubectl(`create token ${account} -n ${NAMESPACE}`)));
    const logs = [
      start("webhook", await as("cert-manager-webhook"), [
        `--secure-port=${port}`,
        `--healthz-port=${port + 1}`,
        `--dynamic-serving-ca-secret-namespace=${NAMESPACE}`,
        "--dynamic-serving-ca-secret-name=cert-manager-webhook-ca",
        `--dynamic-serving-dns-names=cert-manager-webhook.${NAMESPACE}.svc`,
      ]),
      start("cainjector", await as("cert-manager-cainjector"), ["--leader-election-namespace=kube-system"]),
      start("controller", await as("cert-manager"), ["--internal-healthz-listen-address=127.0.0.1:0"]),
    ];

    // The webhook can be called once it has made its CA, and the injector has put that in its configurations.
    const issuer = {
      apiVersion: "cert-manager.io/v1",
      kind: "Issuer",
      metadata: { name: "self" },
      spec: { selfSigned: {} },
    };
    await expect
      .poll(() => api.post(`${CERTS}/issuers`, issuer), { timeout: 60_000, interval: 500 })
      .toMatchObject({ body: { kind: "Issuer" } });
    const certificate = (spec: object) => ({
      ...{ apiVersion: "cert-manager.io/v1", kind: "Certificate", metadata: { name: "web" } },
      spec: { secretName: "web-tls", issuerRef: { name: "self" }, ...spec },
    });
    expect((await api.post(`${CERTS}/certificates`, certificate({}))).body.message).toContain("denied the request");
    await api.create(`${CERTS}/certificates`, certificate({ dnsNames: ["web.example.com"] }));
    await when(
      api,
      `${CERTS}/certificates/web`,
      (found) => found.status && condition(found, "Ready")?.status === "True",
    );

    const { data } = (await api.get("/api/v1/namespaces/default/secrets/web-tls")).body;
    expect(new X509Certificate(Buffer.from(data["tls.crt"], "base64")).subjectAltName).toBe("DNS:web.example.com");
    // Only the mutating webhook fills this in.
    const [request] = (await api.get(`${CERTS}/certificaterequests`)).body.items;
    expect(request.spec.username).toBe(`system:serviceaccount:${NAMESPACE}:cert-manager`);
    expect(logs.map(({ text }) => text).join("")).not.toMatch(/forbidden|failed to (list|watch)/i);
  },
);
