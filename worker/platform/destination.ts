import type { Options } from "../../apis/config/options.ts";
import type { ServiceReference } from "../../machinery/outbound.ts";
import { addressOf, isPublicAddress, OutboundError, privateAddressRefusal } from "../../machinery/outbound.ts";

type ServiceTarget = {
  readonly service: ServiceReference;
  /** That of the tenant's Service, for when the operator has given no address. */
  readonly externalName?: string;
  /** The server writes the request and reads the answer. Only such a call may take a route that is open to all tenants. */
  readonly isWebhook?: boolean;
};

/** As in a webhook's `clientConfig`. */
export type Target = { readonly url: string } | ServiceTarget;

export type Policy = Pick<Options, "allowPrivateAddresses" | "services">;

type Route = Policy["services"][number];

const ANY_TENANT = "*";

export interface Destination {
  readonly url: string;
  /** Set for a service: the name that Kubernetes expects in its certificate. */
  readonly serviceHost?: string;
  /** The operator gave the address. */
  readonly isMapped?: boolean;
  /** The service binding that takes the call instead of the network. */
  readonly binding?: string;
}

/** Where a call may go, as far as that can be told before a name is resolved. Throws `OutboundError` if nowhere. */
export function destinationOf(target: Target, tenant: string, policy: Policy): Destination {
  return "service" in target ? mapService(target, tenant, policy) : { url: checkUrl(target.url, policy) };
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

/** The most specific of the operator's routes to a service. */
export function routeFor(
  { service, isWebhook }: ServiceTarget,
  tenant: string,
  { services }: Policy,
): Route | undefined {
  const { namespace, name, port = 443 } = service;
  return services
    .filter((route) => route.namespace === namespace && route.name === name)
    .filter((route) => route.tenant === tenant || (route.tenant === ANY_TENANT && isWebhook))
    .filter((route) => (route.port ?? port) === port)
    .sort((a, b) => specificity(b) - specificity(a))[0];
}

/** Only an address that the operator wrote may be private. The tenant wrote the path, which must stay below it. */
function mapService(target: ServiceTarget, tenant: string, policy: Policy): Destination {
  const { service, externalName } = target;
  const { namespace, name, port = 443, path = "" } = service;
  const route = routeFor(target, tenant, policy);
  if (!route && !externalName) {
    throw new OutboundError("unmapped", `the operator has given no address for service ${namespace}/${name}:${port}`);
  }

  const serviceHost = `${name}.${namespace}.svc`;
  const base = new URL(
    route ? (route.url ?? `https://${serviceHost}:${port}`) : checkUrl(`https://${externalName}:${port}`, policy),
  );
  const root = base.origin + base.pathname.replace(/\/$/, "");
  const url = new URL(path === "" || path.startsWith("/") ? root + path : `${root}/${path}`);
  if (!`${url.origin}${url.pathname}/`.startsWith(`${root}/`)) {
    throw new OutboundError("refused", `the path ${JSON.stringify(path)} leads out of service ${namespace}/${name}`);
  }
  return { url: url.href, serviceHost, isMapped: route !== undefined, binding: route?.binding };
}

function specificity({ tenant, port }: Route): number {
  return (tenant === ANY_TENANT ? 0 : 2) + (port === undefined ? 0 : 1);
}
