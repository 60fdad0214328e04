import type { Context } from "../../client/node/index.ts";
import { addressOf } from "../../machinery/outbound.ts";
import { TENANT_LOCATION } from "../../machinery/tenant-location.ts";

type Cluster = Context["cluster"];

/** Where a tenant's own users reach it. `direct` is the way that the operator takes, which may be a private one. */
export function publicCluster(
  direct: Cluster,
  name: string,
  annotations: Readonly<Record<string, string>> = {},
): Cluster {
  const [publicUrl, hostname] = [annotations[TENANT_LOCATION.publicUrl], annotations[TENANT_LOCATION.hostname]];
  if (!publicUrl && !hostname) return direct;
  const [used, base] = [new URL(direct.server), new URL(publicUrl ?? direct.server)];
  const hasOwnCa = Boolean(direct["certificate-authority-data"] || direct["certificate-authority"]);
  const passesProxyBy = TENANT_LOCATION.behindProxy in annotations && hasOwnCa && used.origin !== publicUrl;
  if (passesProxyBy && !publicUrl) return { server: `https://${hostname}` };

  const server = hostname ? `https://${hostname}${base.port && `:${base.port}`}` : `${base.origin}/clusters/${name}`;
  if (passesProxyBy) return { server };
  // The server's own certificate does not name its tenants' hosts, so clients check it for the name that works here.
  const certified = direct["tls-server-name"] || (addressOf(used) ?? used.hostname);
  return hasOwnCa && hostname ? { ...direct, server, "tls-server-name": certified } : { ...direct, server };
}
