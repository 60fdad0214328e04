import { addressOf, isPublicAddress, OutboundError, privateAddressRefusal } from "../../machinery/outbound.ts";
import type { Options } from "../options.ts";

export interface ServiceReference {
  readonly namespace: string;
  readonly name: string;
  /** 443 unless given. */
  readonly port?: number;
  /** May end in a query. */
  readonly path?: string;
}

/** As in a webhook's `clientConfig`. */
export type Target = { readonly url: string } | { readonly service: ServiceReference };

export type Policy = Pick<Options, "allowPrivateAddresses" | "services">;

export interface Destination {
  readonly url: string;
  /** Set for a service: the name that Kubernetes expects in its certificate. */
  readonly serviceHost?: string;
  /** The service binding that takes the call instead of the network. */
  readonly binding?: string;
}

/** Where a call may go, as far as that can be told before a name is resolved. Throws `OutboundError` if nowhere. */
export function destinationOf(target: Target, tenant: string, policy: Policy): Destination {
  return "service" in target ? mapService(target.service, tenant, policy) : { url: checkUrl(target.url, policy) };
}

function checkUrl(text: string, { allowPrivateAddresses }: Policy): string {
  const url = URL.parse(text);
  if (url?.protocol !== "https:") throw new OutboundError("refused", `${JSON.stringify(text)} is not an https URL`);
  if (url.username || url.password) throw new OutboundError("refused", "a URL may not hold a user name or password");
  const address = addressOf(url);
  const isPrivate = address ? !isPublicAddress(address) : /(^|\.)localhost\.?$/.test(url.hostname);
  if (isPrivate && !allowPrivateAddresses) throw privateAddressRefusal(url.hostname);
  return url.href;
}

/** The operator wrote the address, so it may be private. The tenant wrote the path, which must stay below it. */
function mapService(service: ServiceReference, tenant: string, { services }: Policy): Destination {
  const { namespace, name, port = 443, path = "" } = service;
  const [route] = services
    .filter((route) => route.namespace === namespace && route.name === name)
    .filter((route) => (route.tenant ?? tenant) === tenant && (route.port ?? port) === port)
    .sort((a, b) => specificity(b) - specificity(a));
  if (!route) {
    throw new OutboundError("unmapped", `the operator has given no address for service ${namespace}/${name}:${port}`);
  }

  const serviceHost = `${name}.${namespace}.svc`;
  const base = new URL(route.url ?? `https://${serviceHost}:${port}`);
  const root = base.origin + base.pathname.replace(/\/$/, "");
  const url = new URL(path === "" || path.startsWith("/") ? root + path : `${root}/${path}`);
  if (!`${url.origin}${url.pathname}/`.startsWith(`${root}/`)) {
    throw new OutboundError("refused", `the path ${JSON.stringify(path)} leads out of service ${namespace}/${name}`);
  }
  return { url: url.href, serviceHost, binding: route.binding };
}

function specificity({ tenant, port }: Policy["services"][number]): number {
  return (tenant === undefined ? 0 : 2) + (port === undefined ? 0 : 1);
}
