import * as v from "valibot";
import { describeErrors } from "../../machinery/field-errors.ts";
import type { Json } from "../../machinery/json.ts";
import { validateValue } from "../../machinery/schema/validate-value.ts";
import { ISSUERS_SCHEMA, type Issuer, validateIssuers } from "../tenancy/issuers.ts";

const text = v.pipe(v.string(), v.nonEmpty());
const httpsUrl = v.pipe(v.string(), v.url(), v.startsWith("https://", "must be an https URL"));

/** Where a `service` reference leads. The tenant `*` stands for all, and only their webhooks. Without `port`, it holds for all. */
const serviceRoute = v.pipe(
  v.strictObject({
    tenant: v.optional(text, "default"),
    namespace: text,
    name: text,
    port: v.optional(v.pipe(v.number(), v.integer(), v.minValue(1), v.maxValue(65535))),
    url: v.optional(httpsUrl),
    /** The name of a service binding of this worker. */
    binding: v.optional(text),
  }),
  v.check(({ url, binding }) => (url === undefined) !== (binding === undefined), "needs either url or binding"),
);

const origin = v.pipe(
  v.string(),
  v.check((url) => URL.parse(url)?.origin === url, "must be an origin such as https://example.com, without a path"),
);

function faultsOfIssuers(value: unknown): string {
  const faults = validateValue(ISSUERS_SCHEMA, value as Json, { field: "issuers" });
  const all = faults.length ? faults : [...validateIssuers(value as Issuer[], "issuers")];
  return all.length ? describeErrors(all) : "";
}

const issuers = v.custom<Issuer[]>(
  (value) => !faultsOfIssuers(value),
  ({ input }) => faultsOfIssuers(input),
);

const audit = v.strictObject({
  /** A tenant's events are kept until they pass either of these. */
  retentionSeconds: v.optional(v.pipe(v.number(), v.minValue(1)), 7 * 24 * 3600),
  retainedBytes: v.optional(v.pipe(v.number(), v.minValue(1)), 32 * 1024 * 1024),
  /** Writes each event to the console, as one line of JSON. */
  log: v.optional(v.boolean(), false),
  /** Gets each batch as an EventList. `caBundle` is PEM in base64. */
  webhook: v.optional(
    v.strictObject({
      url: httpsUrl,
      token: v.optional(text),
      caBundle: v.optional(text),
    }),
  ),
  /** The name of a service binding that gets the same. */
  binding: v.optional(text),
});

const schema = v.strictObject({
  audit: v.optional(audit, {}),
  /** Writes one line of JSON to the console for each request. */
  requestLog: v.optional(v.boolean(), false),
  /** Lets tenants' webhooks, issuers and APIServices be at loopback and private addresses. */
  allowPrivateAddresses: v.optional(v.boolean(), false),
  /** How long a change stays in the log, for watches to resume from and for history. */
  historySeconds: v.optional(v.pipe(v.number(), v.minValue(0.1)), 3600),
  /** The watches that one isolate holds open, for all tenants together. Default: 5,000, or 12,000 if self-hosted. */
  maxWatches: v.optional(v.pipe(v.number(), v.integer(), v.minValue(1))),
  /** Where others reach the server, for printed kubeconfigs and the issuer of ServiceAccount tokens. Default: each request's own origin. */
  publicUrl: v.optional(origin),
  /** A reverse proxy ends TLS, so printed kubeconfigs for `publicUrl` do not get the server's CA. `--http-port` sets it. */
  behindProxy: v.optional(v.boolean(), false),
  /** The web pages that may call the API from a browser. */
  corsOrigins: v.optional(v.array(origin), []),
  /** The OpenID Connect providers of `root`, as a Tenant's `spec.issuers` has them. */
  rootIssuers: v.optional(issuers, []),
  /** How many tenants one user may have at a time, unless they have the verb `set-limits` on tenants. */
  tenantsPerCreator: v.optional(v.pipe(v.number(), v.integer(), v.minValue(0)), 25),
  services: v.optional(v.array(serviceRoute), []),
  /** Set by the launcher, if its data folder has been served before: a `root` without data is then lost, and not new. */
  hasRunBefore: v.optional(v.boolean(), false),
  /** PEM. Set by the launcher: signs the client certificates with which aggregated servers are called. */
  frontProxyCa: v.optional(text),
});

/** What the operator decides for all tenants. */
export type Options = v.InferOutput<typeof schema>;
export type OptionsInput = v.InferInput<typeof schema>;

/** Takes EDGEPLANE_OPTIONS: absent, an object, or its JSON text. Throws with one line for each fault. */
export function parseOptions(value: unknown): Options {
  const result = v.safeParse(
    typeof value === "string" ? v.pipe(v.string(), v.parseJson(), schema) : schema,
    value ?? {},
  );
  if (result.success) return result.output;
  throw new Error(result.issues.map(describe).join("\n"));
}

function describe(issue: v.BaseIssue<unknown>): string {
  const path = v.getDotPath(issue);
  return `${path ? `option ${path}` : "options"}: ${issue.expected === "never" ? "is not known" : issue.message}`;
}
