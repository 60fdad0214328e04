import type { ClientOptions as SocketOptions } from "ws";
import { Client } from "../client.ts";
import type { ClientOptions, Socket } from "../transport.ts";
import { Credentials, pem } from "./credentials.ts";
import { fetchWithTls, type Tls } from "./fetch.ts";
import { type Context, KubeconfigError, type KubeconfigOptions, loadContext, type User } from "./kubeconfig.ts";

export { type Context, KubeconfigError, type KubeconfigOptions, loadContext } from "./kubeconfig.ts";

/** Each value needs a header line of its own, which `Headers` cannot express. */
function impersonation(user: User): NodeJS.Dict<string[]> {
  if (!user.as) return {};
  const headers: NodeJS.Dict<string[]> = { "Impersonate-User": [user.as] };
  if (user["as-uid"]) headers["Impersonate-Uid"] = [user["as-uid"]];
  if (user["as-groups"]?.length) headers["Impersonate-Group"] = user["as-groups"];
  for (const [key, values] of Object.entries(user["as-user-extra"] ?? {}))
    headers[`Impersonate-Extra-${encodeURIComponent(key)}`] = values;
  return headers;
}

/** What a `Client` needs to reach a context's server as its user. */
export function optionsFor(context: Context): ClientOptions {
  const { cluster, user, namespace } = context;
  if (cluster["proxy-url"]) throw new KubeconfigError("proxy-url is not supported");
  if (user["auth-provider"]) throw new KubeconfigError("auth-provider is not supported: use an exec plugin");
  const ca = pem(cluster["certificate-authority-data"], cluster["certificate-authority"]);
  const isInsecure = cluster["insecure-skip-tls-verify"] === true;
  if (ca && isInsecure) throw new KubeconfigError("insecure-skip-tls-verify cannot go with a certificate authority");

  const credentials = new Credentials(context);
  const headers = impersonation(user);
  const tls = async (): Promise<Tls> => {
    const { cert, key } = await credentials.current();
    const servername = cluster["tls-server-name"] || undefined;
    // As kubectl does, trust an intermediate CA without its root: a fullchain.pem has none.
    return { ca, cert, key, servername, rejectUnauthorized: !isInsecure, allowPartialTrustChain: ca !== undefined };
  };
  return {
    server: cluster.server,
    namespace,
    token: async (): Promise<string | undefined> => (await credentials.current()).token,
    fetch: async (request: Request): Promise<Response> => {
      const response = await fetchWithTls(request, await tls(), headers);
      if (response.status === 401) credentials.forget();
      return response;
    },
    openSocket: async (url: string, protocols: string[], accept = "application/json"): Promise<Socket> => {
      const { WebSocket } = await import("ws");
      // kube-apiserver refuses a handshake without an origin.
      const { origin } = new URL(cluster.server);
      const settings = { ...(await tls()), origin, headers: { ...headers, Accept: accept } };
      return new WebSocket(url, protocols, settings as SocketOptions);
    },
  };
}

/** A client for the context that kubectl would use. */
export function connect({ kubeconfig, context, ...options }: KubeconfigOptions & Partial<ClientOptions> = {}): Client {
  const loaded = optionsFor(loadContext({ kubeconfig, context }));
  return new Client({ ...loaded, ...options, namespace: options.namespace ?? loaded.namespace });
}
