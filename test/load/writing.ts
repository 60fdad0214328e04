// Loads that make the server compute, or hold objects while it waits.
import { inParallel } from "../../bench/http.ts";
import { ADMISSION, addWebhooks, atOnce, CRDS, configMap, configMapsOf, crd, fill, type Load } from "./load.ts";

const BURST = 64;
const APPLY = { "content-type": "application/apply-patch+yaml" };
const DRY = "?dryRun=All";

const numbered = <T>(count: number, make: (index: number) => T): T[] =>
  Array.from({ length: count }, (_, i) => make(i));
const keyed = <T>(count: number, value: T): Record<string, T> =>
  Object.fromEntries(numbered(count, (i) => [`key${i}`, value]));

const cel: Load = {
  name: "cel",
  rounds: 2,
  async prepare({ client }) {
    const rules = numbered(4, (i) => ({ rule: `self.all(a, self.all(b, a + b >= -${i}))` }));
    const list = { type: "array", maxItems: 300, items: { type: "integer" }, "x-kubernetes-validations": rules };
    await client.insist("POST", CRDS, crd("sums", { type: "object", properties: { list } }));
    const sum = {
      apiVersion: "example.com/v1",
      kind: "Ksums",
      metadata: { name: "a" },
      spec: { list: numbered(300, Number) },
    };
    return () => atOnce(BURST, () => client.send("POST", `/apis/example.com/v1/namespaces/cel/sums${DRY}`, sum));
  },
};

const yamlApplies: Load = {
  name: "yaml-applies",
  async prepare({ client }, core) {
    const data = numbered(10_000, (i) => `  key${i}: some value\n`).join("");
    const apply = (i: number): Promise<unknown> => {
      const yaml = `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: c${i}\ndata:\n${data}`;
      return client.send("PATCH", `${core}/configmaps/c${i}?fieldManager=load`, yaml, APPLY);
    };
    return () => atOnce(BURST, apply);
  },
};

const largeCrds: Load = {
  name: "large-crds",
  async prepare({ client }) {
    const leaf = { type: "string", description: "d".repeat(120) };
    const spec = { type: "object", properties: keyed(60, { type: "object", properties: keyed(50, leaf) }) };
    const text = JSON.stringify(crd("giants", spec));
    return () => atOnce(BURST, () => client.send("POST", CRDS + DRY, text));
  },
};

const manyValues: Load = {
  name: "many-values",
  async prepare({ client }) {
    await client.insist("POST", CRDS, crd("heaps", { type: "object", "x-kubernetes-preserve-unknown-fields": true }));
    const heap = {
      apiVersion: "example.com/v1",
      kind: "Kheaps",
      metadata: { name: "a" },
      spec: { list: Array(99_000).fill({}) },
    };
    const text = JSON.stringify(heap);
    return () =>
      atOnce(BURST, () => client.send("POST", `/apis/example.com/v1/namespaces/many-values/heaps${DRY}`, text));
  },
};

const quota: Load = {
  name: "quota",
  async prepare(tenant, core) {
    const { client } = tenant;
    await client.insist("POST", `${core}/resourcequotas`, {
      metadata: { name: "q" },
      spec: { hard: { configmaps: "100000" } },
    });
    await addWebhooks(tenant, "quota", 1, 1200);
    let count = 0;
    return () => atOnce(20, () => client.send("POST", `${core}/configmaps`, configMap(`c${count++}`)));
  },
};

const manyWebhooks: Load = {
  name: "many-webhooks",
  async prepare(tenant, core) {
    await addWebhooks(tenant, "many-webhooks", tenant.scaled(50), 100);
    const text = JSON.stringify(configMap("c", 1_000_000));
    return () => atOnce(4, () => tenant.client.send("POST", `${core}/configmaps${DRY}`, text));
  },
};

const manyParameters: Load = {
  name: "many-parameters",
  async prepare(tenant, core) {
    const { client } = tenant;
    const metadata = { name: "many-parameters" };
    await fill(tenant, core, tenant.scaled(200), 100_000);
    const { rules: resourceRules, namespaceSelector } = configMapsOf(metadata.name);
    await client.insist("POST", `${ADMISSION}/validatingadmissionpolicies`, {
      metadata,
      spec: {
        paramKind: { apiVersion: "v1", kind: "ConfigMap" },
        matchConstraints: { resourceRules, namespaceSelector },
        validations: [{ expression: "params.metadata.name != object.metadata.name" }],
      },
    });
    await client.insist("POST", `${ADMISSION}/validatingadmissionpolicybindings`, {
      metadata,
      spec: {
        policyName: metadata.name,
        validationActions: ["Deny"],
        paramRef: { selector: {}, parameterNotFoundAction: "Deny" },
      },
    });
    return () => atOnce(BURST, () => client.send("POST", `${core}/configmaps${DRY}`, configMap("new")));
  },
};

const limitRanges: Load = {
  name: "limit-ranges",
  async prepare({ client }, core) {
    const defaults = Object.fromEntries(numbered(2000, (i) => [`example.com/r${i}`, "1"]));
    const limits = [{ type: "Container", default: defaults }];
    await client.insist("POST", `${core}/limitranges`, { metadata: { name: "l" }, spec: { limits } });
    const pod = {
      metadata: { name: "p" },
      spec: { containers: numbered(2000, (i) => ({ name: `c${i}`, image: "i" })) },
    };
    return () => atOnce(8, () => client.send("POST", `${core}/pods${DRY}`, pod, {}, [403]));
  },
};

const largeConfiguration: Load = {
  name: "large-configuration",
  async prepare({ client, scaled }, core) {
    const roles = core.replace("/api/v1", "/apis/rbac.authorization.k8s.io/v1");
    const role = (i: number): object => {
      const resourceNames = numbered(10_000, (n) => `role-${i}-object-${n}`.padEnd(40, "x"));
      return {
        metadata: { name: `r${i}` },
        rules: [{ verbs: ["get"], apiGroups: [""], resources: ["pods"], resourceNames }],
      };
    };
    await inParallel(scaled(25), 2, (i) => client.insist("POST", `${roles}/roles`, role(i)));
    return () => atOnce(BURST, () => client.send("GET", core));
  },
};

export const WRITING_LOADS: readonly Load[] = [
  cel,
  yamlApplies,
  largeCrds,
  manyValues,
  quota,
  manyWebhooks,
  manyParameters,
  limitRanges,
  largeConfiguration,
];
