import { randomBytes } from "node:crypto";
import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import { inject } from "vitest";
import { createTenant } from "../../cli/serve/admin.ts";
import { writePrivate } from "../../cli/serve/files.ts";
import { renderKubeconfig, type TenantAccess } from "../../cli/serve/kubeconfig.ts";
import { type Server, startServer } from "../../cli/serve/server.ts";
import type { ServerOptions } from "../../cli/serve/settings.ts";
import { Api } from "./api.ts";

export type { Answer, Api, Body, Watch, WatchEvent } from "./api.ts";

export interface PrivateServer extends Server {
  /** The tenant `default`. */
  readonly api: Api;
  newTenant(spec?: object): Promise<Api>;
  [Symbol.asyncDispose](): Promise<void>;
}

/** The tenant `root` of the shared server. */
export function rootTenant(): Api {
  return new Api(inject("server").root);
}

/** A fresh tenant on the shared server, as its administrator. Unless `spec` has limits, it has next to none. */
export function newTenant(spec: object = {}): Promise<Api> {
  return newTenantOf(rootTenant(), spec);
}

export async function newTenantOf(root: Api, spec: object = {}): Promise<Api> {
  const name = `t${randomBytes(6).toString("hex")}`;
  const origin = new Api({ ...root, url: new URL(root.url).origin });
  const token = await createTenant(
    async (method, path, _token, body) => {
      const answer = await origin.send(method, path, body);
      return { status: answer.status, text: JSON.stringify(answer.body) };
    },
    root.token,
    name,
    spec,
  );
  return new Api({ name, token, ca: root.ca, url: `${origin.url}/clusters/${name}` });
}

/** An empty folder, removed when the run ends. */
export function scratchDir(): string {
  return mkdtempSync(join(inject("server").dataDir, "scratch-"));
}

/** Writes a kubeconfig for the tenant, and returns its path. */
export function kubeconfigOf(tenant: TenantAccess): string {
  const file = join(scratchDir(), "kubeconfig");
  writePrivate(file, renderKubeconfig([tenant]));
  return file;
}

/** For a test that needs its own options, or stops its server: `await using server = await privateServer()`. */
export async function privateServer(options: ServerOptions = {}): Promise<PrivateServer> {
  const server = await startServer({ port: 0, dataDir: scratchDir(), ...options });
  const root = new Api(server.root);
  return {
    ...server,
    api: new Api(server.default),
    newTenant: (spec) => newTenantOf(root, spec),
    [Symbol.asyncDispose]: server.stop,
  };
}
