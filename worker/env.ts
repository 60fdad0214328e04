export interface Env {
  readonly STORE: DurableObjectNamespace;
  readonly ASSETS: Fetcher;
  readonly EDGEPLANE_SECRET?: string;
  readonly EDGEPLANE_OPTIONS?: unknown;
}
