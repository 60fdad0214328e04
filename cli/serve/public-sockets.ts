import { hostAndPort } from "./addresses.ts";
import { holdListener } from "./listener.ts";
import type { Settings } from "./settings.ts";
import type { Launch, Ports } from "./workerd.ts";

/** The sockets that clients reach: https, and plain HTTP for a proxy. */
export interface PublicSockets {
  forWorkerd(): Pick<Launch, "address" | "httpAddress">;
  /** Notes the ports that the first workerd got, for all that follow it. */
  keep(ports: Ports): void;
  ports(): Ports;
  close(): void;
}

/** Only a server that will replace its workerd on purpose holds them itself, which takes a moment at the start. */
export async function openPublicSockets(settings: Settings): Promise<PublicSockets> {
  const { bindAddress, httpBindAddress, port, httpPort, keyPairFiles } = settings;
  if (!keyPairFiles) {
    let ports: Ports = { https: port, http: httpPort };
    return {
      forWorkerd: () => ({
        address: hostAndPort(bindAddress, ports.https),
        httpAddress: ports.http === undefined ? undefined : hostAndPort(httpBindAddress, ports.http),
      }),
      keep: (bound) => {
        ports = bound;
      },
      ports: () => ports,
      close() {},
    };
  }
  const https = await holdListener(bindAddress, port);
  const http = httpPort === undefined ? undefined : await holdListener(httpBindAddress, httpPort);
  return {
    forWorkerd: () => ({ address: https.fd, httpAddress: http?.fd }),
    keep() {},
    ports: () => ({ https: https.port, http: http?.port }),
    close() {
      https.close();
      http?.close();
    },
  };
}
