// `edgeplane/testing`: a real API server for a test suite, and an empty cluster for each test.
import { randomBytes } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Client } from "../client/index.ts";
import { connect } from "../client/node/index.ts";
import { writePrivate } from "./serve/files.ts";
import { renderKubeconfig, type TenantAccess } from "./serve/kubeconfig.ts";
import { startServer } from "./serve/server.ts";
import type { ServerOptions } from "./serve/settings.ts";

export { type Server, startServer } from "./serve/server.ts";
export type { ServerOptions } from "./serve/settings.ts";

export interface TestTenant extends TenantAccess, AsyncDisposable {
  /** Acts as the tenant's administrator. */
  readonly client: Client;
  /** The path of a kubeconfig, for kubectl or any other client. */
  readonly kubeconfig: string;
  /** Optional: tenants go with their server. */
  delete(): Promise<void>;
}

export interface TestServer extends AsyncDisposable {
  readonly url: string;
  /** A tenant that shares nothing with any other. `spec` is that of its Tenant object. */
  newTenant(spec?: object): Promise<TestTenant>;
  /** Stops the server and erases its data. */
  stop(): Promise<void>;
}

/** Starts a server on a free loopback port, with its data in a temporary folder. */
export async function startTestServer(options: Omit<ServerOptions, "dataDir"> = {}): Promise<TestServer> {
  const dataDir = mkdtempSync(join(tmpdir(), "edgeplane-test-"));
  const erase = (): void => rmSync(dataDir, { recursive: true, force: true });
  const server = await startServer({ port: 0, ...options, dataDir }).catch((error: unknown) => {
    erase();
    throw error;
  });

  async function newTenant(spec?: object): Promise<TestTenant> {
    const access = await server.createTenant(`test-${randomBytes(6).toString("hex")}`, spec);
    const kubeconfig = join(dataDir, "kubeconfigs", access.name);
    writePrivate(kubeconfig, renderKubeconfig([access]));
    const remove = (): Promise<void> => server.deleteTenant(access.name);
    return { ...access, kubeconfig, client: connect({ kubeconfig }), delete: remove, [Symbol.asyncDispose]: remove };
  }

  const stop = (): Promise<void> => server.stop().then(erase);
  return { url: server.url, newTenant, stop, [Symbol.asyncDispose]: stop };
}
