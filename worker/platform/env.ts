export interface Env {
  readonly STORE: DurableObjectNamespace;
  readonly ASSETS: Fetcher;
  readonly EDGEPLANE_SECRET?: string;
  readonly EDGEPLANE_OPTIONS?: unknown;
  /** No binding: the store in which a job runs. */
  readonly here?: { readonly name: string | undefined; readonly store: unknown };
}
