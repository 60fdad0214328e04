import { unavailable } from "../../machinery/status.ts";

export interface Env {
  readonly STORE: DurableObjectNamespace;
  readonly ASSETS: Fetcher;
  readonly EDGEPLANE_SECRET?: string;
  /** The secret that a rotation switches to. */
  readonly EDGEPLANE_NEXT_SECRET?: string;
  /** Self-hosted: the folder in which a rotation's secrets arrive, without a restart. */
  readonly SECRET_FILES?: Fetcher;
  /** Only on an instance of a self-hosted cluster: answers questions about the bucket and the other instances. */
  readonly LAUNCHER?: Fetcher;
  readonly EDGEPLANE_OPTIONS?: unknown;
}

export const MIN_SECRET_LENGTH = 32;

export function secretOf({ EDGEPLANE_SECRET: secret = "" }: Pick<Env, "EDGEPLANE_SECRET">): string {
  if (secret.length >= MIN_SECRET_LENGTH) return secret;
  throw unavailable(
    `EDGEPLANE_SECRET must be set, to at least ${MIN_SECRET_LENGTH} characters: openssl rand -base64 32 | npx wrangler secret put EDGEPLANE_SECRET`,
  );
}
