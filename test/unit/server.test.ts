import { expect, test, vi } from "vitest";

vi.mock("cloudflare:workers", () => ({ DurableObject: class {}, WorkerEntrypoint: class {} }));

test("a deployment's controller cannot take the name of another", async () => {
  // Not a literal, since the worker's types are not those of the tests.
  const { createServer } = await import(new URL("../../worker/server.ts", import.meta.url).pathname);
  const controller = (name: string) => ({ name, triggers: () => [], reconcile: async () => undefined });
  expect(createServer({ controllers: [controller("mine")] }).worker).toBeDefined();
  expect(() => createServer({ controllers: [controller("tenant")] })).toThrow("two controllers are named tenant");
});
