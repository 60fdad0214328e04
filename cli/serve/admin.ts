import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { STORE_LOST } from "../../machinery/store/loss.ts";
import { WRONG_SECRET } from "../../machinery/trust.ts";
import { readIfPresent, writePrivate } from "./files.ts";
import { renderKubeconfig, type TenantAccess } from "./kubeconfig.ts";
import type { Answer, Api } from "./local-request.ts";

const TENANTS = "/clusters/root/apis/tenancy.edgeplane.dev/v1/tenants";
const TOKEN_SECONDS = 10 * 365 * 86_400;
const READY_TIMEOUT_MS = 30_000;
const READY_INTERVAL_MS = 20;

/** The operator's own tenants are bounded by the machine, not by quota. */
const OPERATOR_LIMITS = { objects: 100_000_000, bytes: 2 ** 40, watches: 1_000_000, requestsPerSecond: 1_000_000 };

export interface Administration {
  /** Without a tenant: `https://HOST:PORT`. */
  readonly url: string;
  /** The file with the contexts `default` and `root`. */
  readonly kubeconfig: string;
  readonly root: TenantAccess;
  readonly default: TenantAccess;
  /** Unless `spec` has limits, the tenant has next to none. */
  createTenant(name: string, spec?: object): Promise<TenantAccess>;
  deleteTenant(name: string): Promise<void>;
}

type Site = {
  readonly url: string;
  readonly ca: string;
  readonly dataDir: string;
  readonly secret: string;
  readonly laterSecrets?: readonly string[];
};
type Tokens = { readonly root: string; readonly default: string };

/** Waits for a server that has just been started, and writes its kubeconfig. */
export async function administer(api: Api, site: Site): Promise<Administration> {
  const { url, ca, dataDir } = site;
  await untilReady(api);
  const tokens = await bootstrap(api, site);
  const access = (name: string, token: string): TenantAccess => ({ name, token, ca, url: `${url}/clusters/${name}` });
  const tenants = { default: access("default", tokens.default), root: access("root", tokens.root) };
  const kubeconfig = join(dataDir, "kubeconfig");
  writePrivate(kubeconfig, renderKubeconfig([tenants.default, tenants.root]));
  return {
    url,
    kubeconfig,
    ...tenants,
    createTenant: async (name, spec = {}) => access(name, await createTenant(api, tokens.root, name, spec)),
    deleteTenant: (name) => deleteTenant(api, tokens.root, name),
  };
}

async function untilReady(api: Api): Promise<void> {
  for (const deadline = Date.now() + READY_TIMEOUT_MS; ; await sleep(READY_INTERVAL_MS)) {
    const { status, text } = await api("GET", "/readyz");
    if (status === 200) return;
    if ([WRONG_SECRET, STORE_LOST].some((reason) => text.includes(`"reason":"${reason}"`)))
      throw new Error(`cannot start: ${JSON.parse(text).message}`);
    if (Date.now() > deadline) throw new Error(`the server did not become ready: ${text}`);
  }
}

/** Those in the kubeconfig. A rotation of the secret renews them while the server runs. */
export function keptTokens(dataDir: string): Partial<Tokens> {
  return JSON.parse(readIfPresent(join(dataDir, "tokens.json")) ?? "{}");
}

/** For a renewed certificate, which may have another issuer. */
export function rewriteKubeconfig(admin: Administration, dataDir: string, ca: string): void {
  const kept = keptTokens(dataDir);
  const renewed = (name: keyof Tokens): TenantAccess => ({
    ...admin[name],
    ca,
    token: kept[name] ?? admin[name].token,
  });
  writePrivate(admin.kubeconfig, renderKubeconfig([renewed("default"), renewed("root")]));
}

/** Makes sure of the tenant `default`. The tokens of the last start are kept while they are good. */
async function bootstrap(api: Api, { dataDir, secret, laterSecrets = [] }: Site): Promise<Tokens> {
  const kept = keptTokens(dataDir);
  const sign = async (by: string): Promise<string> =>
    (await import("../../machinery/root-token.ts")).signRootToken(by, Date.now());
  // Once a rotation has retired `secret`, only a later one signs.
  let root = await ifGood(api, "root", kept.root);
  for (const later of laterSecrets) root ??= await ifGood(api, "root", await sign(later));
  root ??= await sign(secret);
  let admin = await ifGood(api, "default", kept.default);
  if (!admin) {
    expect(await postTenant(api, root, "default", {}), [201, 409], "create the tenant default");
    admin = await requestToken(api, root, "default").catch((error: Error) => {
      if (!error.message.includes(STORE_LOST)) throw error;
      console.error(`The kubeconfig has no good token for the tenant default: ${error.message}`);
      return kept.default ?? "";
    });
  }

  const tokens = { root, default: admin };
  if (root !== kept.root || admin !== kept.default) writePrivate(join(dataDir, "tokens.json"), JSON.stringify(tokens));
  return tokens;
}

/** Returns its administrator's token. */
export async function createTenant(api: Api, rootToken: string, name: string, spec: object): Promise<string> {
  expect(await postTenant(api, rootToken, name, spec), [201], `create the tenant ${name}`);
  return requestToken(api, rootToken, name);
}

async function deleteTenant(api: Api, rootToken: string, name: string): Promise<void> {
  expect(
    await api("DELETE", `${TENANTS}/${name}?gracePeriodSeconds=0`, rootToken),
    [200, 202, 404],
    `delete the tenant ${name}`,
  );
}

function postTenant(api: Api, rootToken: string, name: string, spec: object): Promise<Answer> {
  const tenant = { apiVersion: "tenancy.edgeplane.dev/v1", kind: "Tenant", metadata: { name } };
  return api("POST", `${TENANTS}?fieldValidation=Strict`, rootToken, {
    ...tenant,
    spec: { limits: OPERATOR_LIMITS, ...spec },
  });
}

async function requestToken(api: Api, rootToken: string, name: string): Promise<string> {
  const request = {
    apiVersion: "authentication.k8s.io/v1",
    kind: "TokenRequest",
    spec: { expirationSeconds: TOKEN_SECONDS },
  };
  const answer = await api("POST", `${TENANTS}/${name}/token`, rootToken, request);
  expect(answer, [200, 201], `get a token for the tenant ${name}`);
  return JSON.parse(answer.text).status.token;
}

/** Good: accepted by the server, and in the first half of its life. */
async function ifGood(api: Api, tenant: string, token: string | undefined): Promise<string | undefined> {
  if (!token) return undefined;
  const { iat, exp } = JSON.parse(Buffer.from(token.split(".")[1] ?? "", "base64url").toString());
  if (Date.now() / 1000 > (iat + exp) / 2) return undefined;
  const { status } = await api("GET", `/clusters/${tenant}/api`, token);
  return status === 401 || status === 404 ? undefined : token;
}

function expect({ status, text }: Answer, statuses: readonly number[], action: string): void {
  if (!statuses.includes(status)) throw new Error(`cannot ${action}: ${status} ${text}`);
}
