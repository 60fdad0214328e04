// The filters of an export's URL. Its caller is authenticated and authorized in the provider. Below a consumer's name
// the request then goes on in that tenant, as the export's own user.

import type { Hono } from "hono";
import type { ExportName } from "../../apis/kcp/bindings.ts";
import { providerUser } from "../../apis/kcp/grants.ts";
import { printLabelSelector } from "../../machinery/selectors/selector.ts";
import { expired, StatusError } from "../../machinery/status.ts";
import { splitCopyVersion } from "../../machinery/store/copies.ts";
import { accessOf } from "../endpoints/request/access.ts";
import { type ApiCall, type ApiEnv, beginAttempt } from "../endpoints/request/call.ts";
import type { RequestInfo } from "../endpoints/request/info.ts";
import { assertBound, assertGranted, assertMayUseExport, grantOf } from "../sharing/access.ts";
import { areCopiesComplete } from "../sharing/rollout.ts";
import type { Directory } from "../tenancy/directory.ts";
import { assertInService } from "../tenancy/status.ts";
import { type AttemptEnv, attemptRouter, type Filter } from "./filter.ts";
import { fairShare, flowControl, refusalLimit } from "./flow-control.ts";
import { Throttled } from "./flowcontrol/ticket.ts";
import { impersonation } from "./impersonation.ts";
import { reauthorization } from "./reauthorization.ts";
import { tenantStatus } from "./tenant.ts";

type Route = NonNullable<RequestInfo["export"]>;

const routeOf = ({ info }: ApiCall): Route => info.export as Route;

function enterProvider(directory: Directory, isOpenStream: boolean): Filter {
  return async (c, next) => {
    const { call, ticket } = c.env;
    const { provider, export: name, isAcrossConsumers } = routeOf(call);
    call.annotate("apis.kcp.io/export", `${provider}/${name}`);
    if (isAcrossConsumers) return next();
    const route = { tenant: provider, url: call.info.url };
    const cached = await directory.open(route, call.request);
    const cluster = isOpenStream ? await cached.latest() : cached;
    // An attempt of its own keeps the provider's users and roles out of the consumer's audit trail.
    const inProvider = beginAttempt(call, { ...call, cluster });
    try {
      assertInService(inProvider, route);
      c.set("call", inProvider);
      await next();
    } catch (error) {
      if (!(error instanceof StatusError) || error instanceof Throttled) throw error;
      ticket?.payUnauthenticated(call);
      await cluster.confirm();
      throw error;
    }
  };
}

function enterConsumer(call: ApiCall, provider: ApiCall, name: ExportName): ApiCall {
  const user = {
    ...providerUser(name.provider, name.export),
    extra: { "apis.kcp.io/provider-user": [provider.user.username] },
  };
  call.attempt.authenticated = user;
  assertBound(call, name, provider);
  return { ...call, user, credential: provider.credential, viaExport: { name, provider } };
}

const authorization: Filter = (c, next) => {
  const inProvider = c.get("call");
  const name = routeOf(inProvider);
  const access = accessOf(inProvider.info);
  assertMayUseExport(inProvider, name, access);
  const call = name.isAcrossConsumers
    ? { ...inProvider, viaExport: { name } }
    : enterConsumer(c.env.call, inProvider, name);
  const grant = call.info.isResourceRequest ? assertGranted(call, { ...access, name: call.info.name }) : undefined;
  c.set("call", { ...call, viaExport: { name, provider: call.viaExport?.provider, grant } });
  return next();
};

function restrict(query: URLSearchParams, parameter: string, requirement: string): void {
  query.set(parameter, [requirement, query.get(parameter)].filter(Boolean).join(","));
}

/** Puts a request into the terms of the store that serves it, and holds a list, a watch or a deletion to its grant. */
const translation: Filter = (c, next) => {
  const call = c.get("call");
  const { provider, grant } = call.viaExport ?? {};
  const url = new URL(call.info.url);
  const query = url.searchParams;
  const version = query.get("resourceVersion") ?? "";
  const parts = splitCopyVersion(version);
  const translated = provider ? parts?.original : parts?.revision;
  if (translated) query.set("resourceVersion", translated);
  else if (parts || (!provider && Number(version) > 0))
    throw expired(`the resource version ${version} is not one that this path gave`);
  if (grant?.selector.length) {
    const matchExpressions = grant.selector.map((one) => ({ ...one, values: [...one.values] }));
    restrict(query, "labelSelector", printLabelSelector({ matchExpressions }));
  }
  if (grant?.name) restrict(query, "fieldSelector", `metadata.name=${grant.name}`);
  c.set("call", { ...call, info: { ...call.info, url } });
  return next();
};

const readiness: Filter = async (c, next) => {
  const { cluster, viaExport } = c.get("call");
  // No call to the consumer's stores will check the provider's configuration.
  await viaExport?.provider?.cluster.confirm();
  // A controller that saw a part of the objects would take the rest for deleted.
  if (viaExport?.grant && !viaExport.provider && !areCopiesComplete(cluster.configuration, viaExport.name.export)) {
    const why = "the export is collecting its consumers' objects, as it does after a restore";
    throw new StatusError(503, "ServiceUnavailable", why, { retryAfterSeconds: 1 });
  }
  await next();
};

export function createExportChain(
  directory: Directory,
  authenticate: Filter,
  endpoints: Hono<ApiEnv>,
): Hono<AttemptEnv> {
  const entry = (isOpenStream: boolean): Filter[] => [
    tenantStatus,
    enterProvider(directory, isOpenStream),
    authenticate,
    impersonation,
    authorization,
  ];
  const isStillEntered = reauthorization(entry(true));
  // A watch keeps the selector that it began with, so it ends when the claim has another.
  const isStillAllowed: ApiCall["isStillAllowed"] = async (open) =>
    JSON.stringify(grantOf(open, open.info)) === JSON.stringify(open.viaExport?.grant) && isStillEntered(open);
  const asStream: Filter = (c, next) => {
    c.set("call", { ...c.get("call"), isStillAllowed });
    return next();
  };
  return attemptRouter()
    .use(refusalLimit, ...entry(false), flowControl, fairShare, readiness, translation, asStream)
    .route("/", endpoints);
}
