import { randomBytes } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { TenantSpec } from "../apis/tenancy/schema.ts";
import type { Client, Input } from "../client/index.ts";
import { connect } from "../client/node/index.ts";
import { type CrdSource, installCrds, readCrds } from "./crds.ts";
import { writePrivate } from "./serve/files.ts";
import { renderKubeconfig, type TenantAccess } from "./serve/kubeconfig.ts";
import { type Server, startServer } from "./serve/server.ts";
import type { ServerOptions } from "./serve/settings.ts";

/** The fields of a Tenant's `spec`, and the CRDs to install in it. */
export type TenantOptions = Input<TenantSpec> & { readonly crds?: CrdSource | readonly CrdSource[] };

export interface TestTenant extends TenantAccess, AsyncDisposable {
  /** Acts as the tenant's administrator. */
  readonly client: Client;
  /** The path of a kubeconfig, for kubectl or any other client. */
  readonly kubeconfig: string;
  /** Optional: tenants go with their server. */
  delete(): Promise<void>;
}

/** A server on a free loopback port, whose data is erased when it stops. */
export async function startScratchServer(options: Omit<ServerOptions, "dataDir">): Promise<Server> {
  const dataDir = mkdtempSync(join(tmpdir(), "edgeplane-test-"));
  const erase = (): void => rmSync(dataDir, { recursive: true, force: true });
  const server = await startServer({ port: 0, ...options, dataDir }).catch((error: unknown) => {
    erase();
    throw error;
  });
  return { ...server, stop: () => server.stop().then(erase) };
}

export async function createTestTenant(server: Server, { crds = [], ...spec }: TenantOptions): Promise<TestTenant> {
  const definitions = readCrds([crds].flat());
  const access = await server.createTenant(`test-${randomBytes(6).toString("hex")}`, spec);
  const kubeconfig = join(server.dataDir, "kubeconfigs", access.name);
  writePrivate(kubeconfig, renderKubeconfig([access]));
  const client = connect({ kubeconfig });
  await installCrds(client, definitions);
  const remove = (): Promise<void> => server.deleteTenant(access.name);
  return { ...access, kubeconfig, client, delete: remove, [Symbol.asyncDispose]: remove };
}
