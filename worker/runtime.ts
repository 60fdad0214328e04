import { type Options, parseOptions } from "../apis/config/options.ts";
import type { Controller } from "../machinery/controller.ts";
import type { Resource } from "../machinery/resource.ts";
import { unavailable } from "../machinery/status.ts";
import type { TenantAddress } from "../machinery/store/placement.ts";
import type { AdmissionPlugin } from "./contracts/admission.ts";
import type { HealthCheck } from "./endpoints/server/health.ts";
import type { Env } from "./platform/env.ts";

/** What one build of the server is made of. */
export interface Parts {
  readonly resources: readonly Resource[];
  readonly plugins: readonly AdmissionPlugin[];
  readonly triggers: readonly Pick<Controller<never>, "name" | "triggers" | "runsBeforeAnswer">[];
  /** Health checks beyond the built-in ones. */
  readonly checks: readonly HealthCheck[];
}

/** What all requests of an isolate share. */
export interface Runtime extends Parts {
  readonly env: Env;
  readonly secret: string;
  readonly options: Options;
  readonly runJob: JobRunner;
}

export type JobRunner = (
  address: TenantAddress,
  store: string,
  kind: string,
  key: string,
) => Promise<number | undefined>;

const MIN_SECRET_LENGTH = 32;

export function createRuntime(env: Env, parts: Parts, runJob: JobRunner): Runtime {
  const secret = env.EDGEPLANE_SECRET ?? "";
  if (secret.length < MIN_SECRET_LENGTH) {
    throw unavailable(
      `EDGEPLANE_SECRET must be set, to at least ${MIN_SECRET_LENGTH} characters: openssl rand -base64 32 | npx wrangler secret put EDGEPLANE_SECRET`,
    );
  }
  return { ...parts, env, secret, options: parseOptions(env.EDGEPLANE_OPTIONS), runJob };
}
