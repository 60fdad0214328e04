import { vi } from "vitest";

/** A path for each route that a tenant has, from the server's own router. */
export async function routedPaths(): Promise<string[]> {
  vi.doMock("cloudflare:workers", () => ({ DurableObject: class {} }));
  const { wire } = await import("../../worker/wiring/index.ts");
  const { api } = wire(
    { EDGEPLANE_SECRET: "s".repeat(32) },
    { resources: [], plugins: [], controllers: [], healthChecks: [], now: Date.now },
  );
  return api.routes.flatMap((route) => {
    const path = route.path.replace(/:\w+(\{.*?\})?\??/g, "x");
    return [path.replace(/\/?\*/, "") || "/", path.replace("*", "x")];
  });
}
