import { isDraining } from "../../platform/drain.ts";
import { openRoot } from "../../tenancy/directory.ts";
import type { Exchange } from "../request/call.ts";
import { BOOTSTRAP_CHECKS } from "./bootstrap-checks.ts";

/** A check fails by throwing. */
export type HealthCheck = {
  readonly name: string;
  readonly isReadinessOnly?: boolean;
  run(exchange: Exchange): unknown;
};

const CHECKS: readonly HealthCheck[] = [
  { name: "ping", run() {} },
  {
    name: "store",
    // Without a tenant in the path, `root` stands for the server.
    run: async (exchange) => (exchange.hasCluster ? exchange.cluster : await openRoot(exchange.runtime)).refresh(),
  },
  {
    name: "shutdown",
    isReadinessOnly: true,
    run() {
      if (isDraining()) throw new Error("the server is shutting down");
    },
  },
];

const HEALTH_PATH = /^\/(healthz|livez|readyz)(?:\/(.+))?$/;

function text(body: string, status: number): Response {
  return new Response(body, {
    status,
    headers: { "content-type": "text/plain; charset=utf-8", "x-content-type-options": "nosniff" },
  });
}

/** Anyone may ask, so the reason for a failure goes to the log alone. */
async function passes(check: HealthCheck, exchange: Exchange): Promise<boolean> {
  try {
    await check.run(exchange);
    return true;
  } catch (error) {
    console.warn(JSON.stringify({ message: "a health check failed", check: check.name, error: String(error) }));
    return false;
  }
}

export async function health(exchange: Exchange): Promise<Response> {
  // A check's `refresh` would vouch for the new configuration, though the request was judged under the old.
  if (exchange.hasCluster) await exchange.cluster.confirm();
  const { path, url } = exchange.info;
  const [, endpoint, only] = HEALTH_PATH.exec(path) ?? [];
  const checks = [...CHECKS, ...exchange.runtime.checks, ...(exchange.hasCluster ? BOOTSTRAP_CHECKS : [])].filter(
    ({ name, isReadinessOnly }) => (endpoint === "readyz" || !isReadinessOnly) && (!only || name === only),
  );
  if (checks.length === 0) return text("404 page not found\n", 404);
  const excluded = url.searchParams.getAll("exclude");
  const lines = await Promise.all(
    checks.map(async (check) => {
      if (excluded.includes(check.name)) return `[+]${check.name} excluded: ok\n`;
      return (await passes(check, exchange)) ? `[+]${check.name} ok\n` : `[-]${check.name} failed: reason withheld\n`;
    }),
  );
  if (lines.some((line) => line.startsWith("[-]"))) return text(`${lines.join("")}${endpoint} check failed\n`, 500);
  return text(url.searchParams.has("verbose") && !only ? `${lines.join("")}${endpoint} check passed\n` : "ok", 200);
}
