import { once } from "node:events";
import type { RequestListener } from "node:http";
import { createServer, type Server, type ServerOptions } from "node:https";
import type { AddressInfo } from "node:net";
import { createAuthority, issueServerCertificate } from "../../cli/serve/x509.ts";

export interface HttpsServer {
  readonly server: Server;
  readonly port: number;
  /** `https://127.0.0.1:PORT` */
  readonly url: string;
  /** The server's own CA, as a webhook configuration holds it. */
  readonly caBundle: string;
  [Symbol.dispose](): void;
}

/** A loopback server under a CA of its own, to stand for a webhook or an aggregated API. `hosts` are in its certificate. */
export async function httpsServer(
  listener: RequestListener,
  { hosts = ["127.0.0.1", "localhost"], ...tls }: ServerOptions & { hosts?: string[] } = {},
): Promise<HttpsServer> {
  const authority = createAuthority("test-ca");
  const server = createServer({ ...issueServerCertificate(authority, hosts), ...tls }, listener);
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address() as AddressInfo;
  return {
    server,
    port,
    url: `https://127.0.0.1:${port}`,
    caBundle: btoa(authority.cert),
    [Symbol.dispose]: () => server.close().closeAllConnections(),
  };
}
