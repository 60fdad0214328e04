import { afterAll, beforeAll, expect, test } from "vitest";
import { NAMESPACES, named } from "../support/objects.ts";
import { ODD_WORDS, OddValues } from "../support/odd-values.ts";
import { Random } from "../support/random.ts";
import { SAMPLES, THINGS } from "../support/samples.ts";
import { type Api, type Body, type PrivateServer, privateServer } from "../support/server.ts";

const RUNS = Number(process.env.FUZZ_RUNS ?? 1000);
const SEED = Number(process.env.FUZZ_SEED ?? 1);
const HUNG_MS = 20_000;
/** Their objects change how later requests are judged, or where they go, so odd ones are only dry runs. */
const STEERING =
  /admissionregistration|apiregistration|apiextensions|flowcontrol|rbac|edgeplane\.dev|limitranges|quotas/;

const PROTOBUF = "application/vnd.kubernetes.protobuf";
const PATCHES = ["merge-patch+json", "strategic-merge-patch+json", "apply-patch+yaml"].map(
  (one) => `application/${one}`,
);
const ACCEPTS = [
  ...["application/json", "application/yaml", PROTOBUF, "application/json;as=Table;v=v1;g=meta.k8s.io"],
  ...[
    "application/json;as=PartialObjectMetadata;v=v1;g=meta.k8s.io",
    `${PROTOBUF};as=PartialObjectMetadataList;v=v1;g=meta.k8s.io`,
  ],
];

/** One path that takes a body. `live` is an object that is there. */
type Endpoint = { path: string; verbs: string[]; schema: Body; schemas: Body; base: Body; live?: string };

let server: PrivateServer;
let api: Api;
const endpoints: Endpoint[] = [];

async function addEndpoints(prefix: string, schemas: Body): Promise<void> {
  const { resources, groupVersion } = (await api.get(prefix)).body;
  for (const { name, namespaced, verbs, kind, group, version } of resources) {
    const [plural, subresource] = name.split("/");
    const apiVersion = version ? `${group}/${version}`.replace(/^\//, "") : groupVersion;
    const isOfKind = (one: Body) => one["x-kubernetes-group-version-kind"]?.some((gvk: Body) => gvk.kind === kind);
    const schema = Object.values(schemas).find(isOfKind) ?? { type: "object" };
    const path = `${prefix}${namespaced ? "/namespaces/fuzz" : ""}/${plural}`;
    const sample = plural === "customresourcedefinitions" ? THINGS : { ...named("a"), ...SAMPLES[plural] };
    const base = { apiVersion, kind, ...sample };
    if (!subresource && verbs.includes("create")) await api.post(path, base);
    const live = `${path}/${sample.metadata.name}${subresource ? `/${subresource}` : ""}`;
    endpoints.push({ path: subresource ? live : path, verbs, schema, schemas, base, live });
  }
}

beforeAll(async () => {
  server = await privateServer({ options: { allowPrivateAddresses: false } });
  api = await server.newTenant();
  await api.create(NAMESPACES, named("fuzz"));
  await api.create("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", THINGS);
  await api.until(`${NAMESPACES}/fuzz/serviceaccounts/default`, ({ status }) => status === 200);
  for (const prefix of Object.keys((await api.get("/openapi/v3")).body.paths).filter((one) => /\/v\d/.test(one))) {
    await addEndpoints(`/${prefix}`, (await api.get(`/openapi/v3/${prefix}`)).body.components.schemas);
  }
});
afterAll(() => server?.stop());

/** Sends `RUNS` requests. None may hang, break off or meet a bug. Returns the statuses that were seen. */
async function fuzz(next: (random: Random) => Promise<[string, RequestInit]>): Promise<number[]> {
  const random = new Random(SEED);
  const pid = server.pid();
  const failures: string[] = [];
  const statuses = new Set<number>();
  for (let run = 0; run < RUNS && failures.length < 20; run++) {
    const [path, init] = await next(random);
    const outcome = await api
      .fetch(path, { ...init, redirect: "manual", signal: AbortSignal.timeout(HUNG_MS) })
      .then(async (response) => {
        statuses.add(response.status);
        const isWatch = response.headers.get("cache-control")?.includes("no-transform");
        const text = isWatch ? ((await response.body?.cancel()) ?? "") : await response.text();
        // Kubernetes answers some bad input with a 500 that names the cause.
        return response.status >= 500 && /a bug in edgeplane|store .* failed|^Internal Server/.test(text) ? text : "";
      })
      .catch((error) => `${error} ${error.cause}`);
    if (outcome) failures.push(`${outcome.trim()} ← ${path} ${JSON.stringify(init).slice(0, 1500)}`);
  }
  expect(failures).toEqual([]);
  expect(server.pid()).toBe(pid);
  return [...statuses];
}

const LONG = { timeout: 60_000 + RUNS * 100 };

test("odd objects of every kind are stored or refused, and print in every form", LONG, async () => {
  const writable = endpoints.filter(({ verbs }) => verbs.includes("create") || verbs.includes("patch"));
  const statuses = await fuzz(async (random) => {
    const { path, verbs, schema, schemas, base, live } = random.pick(writable);
    const method =
      verbs.includes("create") && (!verbs.includes("patch") || random.oneIn(3))
        ? "POST"
        : random.pick(["PUT", "PATCH"]);
    const current = method === "POST" ? undefined : await api.get(live);
    const { managedFields: _, ...metadata } = current?.body.metadata ?? {};
    const start = current?.status === 200 ? { ...current.body, metadata } : base;
    const fresh =
      method === "POST" && path !== live && base.metadata.name === "a" ? named(`n${random.below(1e6)}`) : {};
    const body = JSON.stringify(new OddValues(schemas, random).vary(schema, { ...start, ...fresh }));
    const headers = {
      accept: random.pick(ACCEPTS),
      "content-type": method === "PATCH" ? random.pick(PATCHES) : "application/json",
    };
    const query = `?fieldManager=m${random.below(3)}${STEERING.test(path) ? "&dryRun=All" : ""}`;
    return [(method === "POST" ? path : live) + query, { method, headers, body }];
  });
  expect(statuses).toEqual(expect.arrayContaining([200, 201, 400, 422]));
});

const PARAMETERS = {
  watch: ["1", "false"],
  limit: ["1", "9223372036854775807"],
  continue: [btoa('{"after":""}'), btoa('{"after":"\\u0000","revision":9007199254740991,"remaining":0}')],
  resourceVersion: ["0", "2", "99999999999999999999"],
  resourceVersionMatch: ["Exact", "NotOlderThan"],
  sendInitialEvents: ["true", "false"],
  allowWatchBookmarks: ["true"],
  timeoutSeconds: ["1", "9223372036854775807"],
  labelSelector: ["a", "a in (b,", "a>1", "!constructor", "constructor=a"],
  fieldSelector: ["metadata.name=a", "metadata.name=\0", "metadata.namespace=/", "constructor=a", "status.phase!="],
  includeObject: ["None", "Object"],
  fieldValidation: ["Strict", "Ignore"],
  fieldManager: ["m"],
  force: ["true"],
  pretty: ["true"],
  propagationPolicy: ["Orphan", "Foreground"],
  gracePeriodSeconds: ["0", "9223372036854775807"],
  timeout: ["1h", "1.2.3s"],
  hash: ["a"],
};
const HEADERS = {
  accept: [
    ...ACCEPTS,
    "*/*;q=x",
    ";",
    "application/json;as",
    "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList",
  ],
  "content-type": [...PATCHES, ...ACCEPTS, "application/json-patch+json", "application/cbor", ";"],
  authorization: ["Bearer", "Bearer a.b.c", "Bearer e30.e30.", "Bearer bnVsbA.bnVsbA.a", "Basic a"],
  "impersonate-user": ["a", "system:serviceaccount:", "system:serviceaccount:a:b"],
  "impersonate-group": ["system:masters"],
  "impersonate-extra-%": ["a"],
  "sec-websocket-protocol": ["base64url.bearer.authorization.k8s.io.A, a"],
  "if-none-match": ['W/"'],
  "user-agent": ["/"],
  "audit-id": ["a"],
};
const OTHER_PATHS = [
  "/",
  "/api",
  "/apis",
  "/apis/apps",
  "/version",
  "/readyz/a",
  "/metrics",
  "/openapi/v2",
  "/openapi/v3/apis/example.com/v1",
  "/openid/v1/jwks",
];

function damaged(bytes: Uint8Array, random: Random): Uint8Array {
  const edit = (all: number[]) => all.toSpliced(random.below(all.length + 1), random.below(3), random.below(256));
  return Uint8Array.from(Array.from({ length: random.below(3) }).reduce(edit, [...bytes]));
}

test("odd methods, paths, parameters, headers and bytes get an answer", LONG, async () => {
  const statuses = await fuzz(async (random) => {
    const some = (choices: Record<string, string[]>, odd: string[]): [string, string][] =>
      Array.from({ length: random.below(4) }, () => random.pick(Object.entries(choices))).map(([name, values]) => [
        name,
        random.pick(random.oneIn(4) ? odd : values),
      ]);
    const { path, live } = random.pick(endpoints);
    const segments = random.pick([path, path, live, live, random.pick(OTHER_PATHS)]).split("/");
    const odd = random.pick([...ODD_WORDS.filter((word) => !word.startsWith(".")), "watch", "namespaces", "status"]);
    if (random.oneIn(3))
      segments.splice(1 + random.below(segments.length), random.below(2), encodeURIComponent(odd.toWellFormed()));
    const method = random.pick(["GET", "GET", "GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS"]);
    const media = random.pick(ACCEPTS.slice(0, 3));
    const hasBody = method !== "GET" && method !== "HEAD" && !random.oneIn(5);
    const body = hasBody
      ? damaged(await (await api.fetch(live, { headers: { accept: media } })).bytes(), random)
      : undefined;
    const headers = Object.fromEntries([
      ["content-type", media],
      ...some(
        HEADERS,
        ODD_WORDS.filter((word) => /^[ -~]*$/.test(word)),
      ),
    ]);
    const query = new URLSearchParams([["dryRun", "All"], ...some(PARAMETERS, ODD_WORDS)]);
    return [`${segments.join("/")}?${query}`, { method, headers, body }];
  });
  expect(statuses).toEqual(expect.arrayContaining([200, 400, 401, 404, 405, 406, 415, 422]));
});

test("a damaged continue token is refused, or stays within the list that it is used on", LONG, async () => {
  for (const name of "abc") await api.create(NAMESPACES, named(`pages-${name}`));
  const path = (name: string) => `${NAMESPACES}/pages-${name}/secrets`;
  for (const name of "abc") for (const i of "12") await api.create(path(name), named(name + i));
  const token = Buffer.from((await api.get(`${path("b")}?limit=1`)).body.metadata.continue, "base64url");
  const random = new Random(SEED);
  const statuses = new Set();
  for (let run = 0; run < RUNS / 4; run++) {
    const forged = random.oneIn(2)
      ? damaged(token, random)
      : JSON.stringify({ after: `${random.pick(ODD_WORDS)}/../` });
    const { status, body } = await api.get(`${path("b")}?continue=${Buffer.from(forged).toString("base64url")}`);
    statuses.add(status);
    expect([200, 400, 410, 504]).toContain(status);
    for (const { metadata } of body.items ?? []) expect(metadata.namespace).toBe("pages-b");
  }
  expect([...statuses]).toEqual(expect.arrayContaining([200, 400]));
});
