import type { Cluster } from "../../contracts/cluster.ts";
import { isDraining } from "../../platform/drain.ts";
import type { RequestInfo } from "../request/info.ts";

/** A check fails by throwing. */
export type HealthCheck = {
  readonly name: string;
  readonly isReadinessOnly?: boolean;
  /** `open` gives the tenant that is asked about. Without one in the path, `root` stands for the server. */
  run(open: () => Promise<Cluster>): unknown;
};

const CHECKS: readonly HealthCheck[] = [
  { name: "ping", run() {} },
  { name: "store", run: async (open) => (await open()).latest() },
  {
    name: "shutdown",
    isReadinessOnly: true,
    run() {
      if (isDraining()) throw new Error("the server is shutting down");
    },
  },
];

export const HEALTH_ROUTES = ["/healthz/*", "/livez/*", "/readyz/*"];
const HEALTH_PATH = /^\/(healthz|livez|readyz)(?:\/(.+))?$/;

function text(body: string, status: number): Response {
  return new Response(body, {
    status,
    headers: { "content-type": "text/plain; charset=utf-8", "x-content-type-options": "nosniff" },
  });
}

/** Anyone may ask, so the reason for a failure goes to the log alone. */
export async function passes(check: HealthCheck, open: () => Promise<Cluster>): Promise<boolean> {
  try {
    await check.run(open);
    return true;
  } catch (error) {
    console.warn(JSON.stringify({ message: "a health check failed", check: check.name, error: String(error) }));
    return false;
  }
}

/** An added check replaces a usual one of its name. */
export function allChecks(added: readonly HealthCheck[]): HealthCheck[] {
  return [...new Map([...CHECKS, ...added].map((check) => [check.name, check])).values()];
}

export async function health(
  { path, url }: RequestInfo,
  open: () => Promise<Cluster>,
  added: readonly HealthCheck[] = [],
): Promise<Response> {
  const [, endpoint, only] = HEALTH_PATH.exec(path) ?? [];
  const checks = allChecks(added).filter(
    ({ name, isReadinessOnly }) => (endpoint === "readyz" || !isReadinessOnly) && (!only || name === only),
  );
  if (checks.length === 0) return text("404 page not found\n", 404);
  const excluded = url.searchParams.getAll("exclude");
  const lines = await Promise.all(
    checks.map(async (check) => {
      if (excluded.includes(check.name)) return `[+]${check.name} excluded: ok\n`;
      return (await passes(check, open)) ? `[+]${check.name} ok\n` : `[-]${check.name} failed: reason withheld\n`;
    }),
  );
  if (lines.some((line) => line.startsWith("[-]"))) return text(`${lines.join("")}${endpoint} check failed\n`, 500);
  return text(url.searchParams.has("verbose") && !only ? `${lines.join("")}${endpoint} check passed\n` : "ok", 200);
}
