import * as v from "valibot";
import { describeErrors } from "../../machinery/field-errors.ts";
import type { Json } from "../../machinery/json.ts";
import { validateValue } from "../../machinery/schema/validate-value.ts";
import { ISSUERS_SCHEMA, type Issuer, validateIssuers } from "../tenancy/issuers.ts";

const text = v.pipe(v.string(), v.nonEmpty());
const httpsUrl = v.pipe(v.string(), v.url(), v.startsWith("https://", "must be an https URL"));

/** `scripts/generate-options.ts` writes the reference of options from these descriptions, which are Markdown. */
function described<S extends v.GenericSchema>(description: string, schema: S): S {
  return v.pipe(schema as v.GenericSchema, v.description(description)) as unknown as S;
}

const serviceRoute = v.pipe(
  v.strictObject({
    tenant: described(
      "The tenant that may use the route. `*` opens it to all tenants, but only to their webhooks.",
      v.optional(text, "default"),
    ),
    namespace: described("The namespace in the `service` reference.", text),
    name: described("The name in the `service` reference.", text),
    port: described(
      "The port in the `service` reference. Without it, the route serves all ports.",
      v.optional(v.pipe(v.number(), v.integer(), v.minValue(1), v.maxValue(65535))),
    ),
    url: described("The https URL to call. Its address may be private.", v.optional(httpsUrl)),
    binding: described("The name of a service binding of this Worker, to call in place of a URL.", v.optional(text)),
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

const auditWebhook = v.strictObject({
  url: described("The https URL of the receiver.", httpsUrl),
  token: described("A bearer token to send with each batch.", v.optional(text)),
  caBundle: described("The receiver's CA, as PEM in base64. It has no effect on Cloudflare.", v.optional(text)),
});

const audit = v.strictObject({
  retentionSeconds: described(
    "How long a tenant's audit events are kept. The default is seven days.",
    v.optional(v.pipe(v.number(), v.minValue(1)), 7 * 24 * 3600),
  ),
  retainedBytes: described(
    "How much of each tenant's audit events is kept. The oldest go first. The default is 32 MiB.",
    v.optional(v.pipe(v.number(), v.minValue(1)), 32 * 1024 * 1024),
  ),
  log: described("Writes each event to the server's log, as one line of JSON.", v.optional(v.boolean(), false)),
  webhook: described(
    "A receiver that gets each batch of events as an EventList, by POST and in up to three attempts.",
    v.optional(auditWebhook),
  ),
  binding: described("The name of a service binding that gets the same batches.", v.optional(text)),
});

export const optionsSchema = v.strictObject({
  publicUrl: described(
    "The origin at which others reach the server, such as `https://api.example.com`. It goes into printed kubeconfigs, " +
      "the URLs of exports and the issuer of ServiceAccount tokens. Without it, each request's own origin is used.",
    v.optional(origin),
  ),
  behindProxy: described(
    "Says that a reverse proxy ends TLS, so kubeconfigs for `publicUrl` do not get the server's CA. `--http-port` sets it.",
    v.optional(v.boolean(), false),
  ),
  rootCa: described(
    "The CA, as PEM, that the ConfigMap `kube-root-ca.crt` holds. `edgeplane serve` sets it to the server's own, unless a proxy ends TLS.",
    v.optional(text),
  ),
  corsOrigins: described(
    "The exact origins of the web pages that may call the API from a browser.",
    v.optional(v.array(origin), []),
  ),
  allowPrivateAddresses: described(
    "Lets tenants' webhooks, issuers and APIServices be at loopback and private addresses. `edgeplane serve` turns it " +
      "on when it listens only on loopback and has no `--http-port`.",
    v.optional(v.boolean(), false),
  ),
  tenantsPerCreator: described(
    "How many tenants one user may have at a time, unless they have the verb `set-limits` on `tenants`.",
    v.optional(v.pipe(v.number(), v.integer(), v.minValue(0)), 25),
  ),
  maxWatches: described(
    "How many watches one isolate holds open, for all tenants together. Without it, that is 5,000 on Cloudflare and " +
      "12,000 when self-hosted.",
    v.optional(v.pipe(v.number(), v.integer(), v.minValue(1))),
  ),
  historySeconds: described(
    "How long a change is kept, for watches to resume from and for an object's [history](console.md#history).",
    v.optional(v.pipe(v.number(), v.minValue(0.1)), 3600),
  ),
  requestLog: described(
    "Writes one line of JSON to the server's log for each request. `--request-log` sets it.",
    v.optional(v.boolean(), false),
  ),
  rootIssuers: described(
    "The [OpenID Connect providers](oidc.md#the-fields-of-an-issuer) of `root`, in the form of a Tenant's `spec.issuers`.",
    v.optional(issuers, []),
  ),
  audit: described(
    "How long [audit events](observability.md#audit) are kept, and where else they are sent.",
    v.optional(audit, {}),
  ),
  services: described(
    "[Routes](self-hosting.md#outbound-calls) that say where the `service` of a webhook or an APIService leads. Each " +
      "needs either `url` or `binding`. `--service` adds one.",
    v.optional(v.array(serviceRoute), []),
  ),
  hasRunBefore: described(
    "Set by `edgeplane serve`, not by you. The data folder has been served before, so a `root` without data is lost " +
      "and not new.",
    v.optional(v.boolean(), false),
  ),
  frontProxyCa: described(
    "Set by `edgeplane serve`, not by you. The CA, as PEM, of the client certificates with which aggregated servers " +
      "are called.",
    v.optional(text),
  ),
});

/** What the operator decides for all tenants. */
export type Options = v.InferOutput<typeof optionsSchema>;
export type OptionsInput = v.InferInput<typeof optionsSchema>;

/** Takes EDGEPLANE_OPTIONS: absent, an object, or its JSON text. Throws with one line for each fault. */
export function parseOptions(value: unknown): Options {
  const result = v.safeParse(
    typeof value === "string" ? v.pipe(v.string(), v.parseJson(), optionsSchema) : optionsSchema,
    value ?? {},
  );
  if (result.success) return result.output;
  throw new Error(result.issues.map(describe).join("\n"));
}

function describe(issue: v.BaseIssue<unknown>): string {
  const path = v.getDotPath(issue);
  return `${path ? `option ${path}` : "options"}: ${issue.expected === "never" ? "is not known" : issue.message}`;
}
