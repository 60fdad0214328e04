// `edgeplane/testing`: a real API server for a test suite, and an empty cluster for each test.
import { createTestTenant, startScratchServer, type TenantOptions, type TestTenant } from "./scratch-server.ts";
import type { ServerOptions } from "./serve/settings.ts";

export type { TenantOptions, TestTenant } from "./scratch-server.ts";
export { type Server, startServer } from "./serve/server.ts";
export type { ServerOptions } from "./serve/settings.ts";

export interface TestServer extends AsyncDisposable {
  readonly url: string;
  /** A tenant that shares nothing with any other, and serves its `crds`. An unknown field is refused. */
  newTenant(options?: TenantOptions): Promise<TestTenant>;
  /** Stops the server and erases its data. */
  stop(): Promise<void>;
}

/** Starts a server on a free loopback port, with its data in a temporary folder. */
export async function startTestServer(options: Omit<ServerOptions, "dataDir"> = {}): Promise<TestServer> {
  const server = await startScratchServer(options);
  const { url, stop } = server;
  return { url, newTenant: (tenant = {}) => createTestTenant(server, tenant), stop, [Symbol.asyncDispose]: stop };
}
