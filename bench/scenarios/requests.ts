import { setTimeout as sleep } from "node:timers/promises";
import { json, text } from "../http.ts";
import { configMap, configMaps, deployment, MERGE_PATCH, newNamespace } from "../objects.ts";
import type { Scenario } from "../scenario.ts";
import { wrk } from "../wrk.ts";

const OBJECTS = 256;

const WIDGETS = {
  metadata: { name: "widgets.bench.example.com" },
  spec: {
    group: "bench.example.com",
    scope: "Namespaced",
    names: { plural: "widgets", kind: "Widget" },
    versions: [
      {
        name: "v1",
        served: true,
        storage: true,
        schema: {
          openAPIV3Schema: {
            type: "object",
            properties: {
              spec: {
                type: "object",
                properties: {
                  least: { type: "integer" },
                  most: { type: "integer", default: 10 },
                  host: { type: "string", maxLength: 253 },
                  tags: { type: "array", maxItems: 20, items: { type: "string", maxLength: 63 } },
                },
                "x-kubernetes-validations": [
                  { rule: "self.least <= self.most" },
                  { rule: "self.host.matches('^[a-z.]+$')" },
                  { rule: "self.tags.all(tag, tag.startsWith('t-'))" },
                ],
              },
            },
          },
        },
      },
    ],
  },
};

function creates(connections: number): Scenario {
  return {
    name: `Create, ${connections} ${connections === 1 ? "connection" : "connections"}`,
    unit: "/s",
    target: connections === 1 ? 1.5 : 2,
    cpuTarget: 2,
    prepare: async (bench) => async () =>
      wrk(bench, {
        method: "POST",
        path: await configMaps(bench.user),
        body: configMap("c@N@"),
        status: 201,
        connections,
      }),
  };
}

export const requestScenarios: Scenario[] = [
  creates(1),
  creates(32),
  {
    name: "Get, 32 connections",
    unit: "/s",
    target: 2,
    cpuTarget: 2,
    async prepare(bench) {
      const path = `${await configMaps(bench.user, OBJECTS)}/c@K@`;
      return () => wrk(bench, { method: "GET", path, objects: OBJECTS, status: 200, connections: 32 });
    },
  },
  {
    name: "Conditional update, 32 connections",
    unit: "/s",
    target: 2,
    prepare: async (bench) => async () => {
      const path = await configMaps(bench.user, OBJECTS);
      const { items } = await json<{ items: object[] }>(bench.user, "GET", path);
      return wrk(bench, { method: "PUT", path: `${path}/`, chain: items, status: 200, connections: 32 });
    },
  },
  {
    name: "Merge patch, 32 connections",
    unit: "/s",
    target: 2,
    async prepare(bench) {
      const path = `${await configMaps(bench.user, OBJECTS)}/c@K@`;
      let runs = 0;
      return () =>
        wrk(bench, {
          method: "PATCH",
          path,
          type: MERGE_PATCH,
          body: { data: { n: `${runs++}-@N@` } },
          objects: OBJECTS,
          status: 200,
          connections: 32,
        });
    },
  },
  {
    name: "Server-side apply of a Deployment, 32 connections",
    unit: "/s",
    target: 2,
    async prepare(bench) {
      const collection = `/apis/apps/v1/namespaces/${await newNamespace(bench.user)}/deployments`;
      const type = "application/apply-patch+yaml";
      for (let i = 0; i < OBJECTS; i++)
        await text(bench.user, "PATCH", `${collection}/d${i}?fieldManager=bench`, deployment(`d${i}`, "0"), type);
      const path = `${collection}/d@K@?fieldManager=bench`;
      let runs = 0;
      return () =>
        wrk(bench, {
          method: "PATCH",
          path,
          type,
          body: deployment("d@K@", `${runs++}-@N@`),
          objects: OBJECTS,
          status: 200,
          connections: 32,
        });
    },
  },
  {
    name: "Create a custom object with CEL rules, 32 connections",
    unit: "/s",
    target: 2,
    async prepare(bench) {
      await text(bench.user, "POST", "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", WIDGETS);
      // kube-apiserver holds creates back for five seconds after it has established a CRD.
      await sleep(bench.server.side === "kube-apiserver" ? 6000 : 0);
      const body = {
        apiVersion: "bench.example.com/v1",
        kind: "Widget",
        metadata: { name: "w@N@" },
        spec: { least: 1, host: "a.example.com", tags: ["t-a", "t-b", "t-c"] },
      };
      return async () =>
        wrk(bench, {
          method: "POST",
          path: `/apis/bench.example.com/v1/namespaces/${await newNamespace(bench.user)}/widgets`,
          body,
          status: 201,
          connections: 32,
        });
    },
  },
];
