import { StatusError, tooManyRequests, unavailable } from "../../machinery/status.ts";
import { storeName, type TenantAddress } from "../../machinery/store/placement.ts";
import type { Store } from "../../machinery/store/rpc.ts";
import type { Env } from "./env.ts";

export type StoreStub = Store & Pick<Fetcher, "fetch">;

const ATTEMPTS = 5;
const FIRST_BACKOFF_MS = 25;

function stubOf<Stub>({ STORE, here }: Env, address: TenantAddress, store: string): Stub {
  const name = storeName(address, store);
  // Cloudflare bills an object's calls to itself, counts them as subrequests, and may take them for a recursion.
  if (here?.name === name) return here.store as Stub;
  const namespace = address.jurisdiction
    ? STORE.jurisdiction(address.jurisdiction as DurableObjectJurisdiction)
    : STORE;
  const locationHint = address.locationHint as DurableObjectLocationHint | undefined;
  return namespace.getByName(name, locationHint && { locationHint }) as Stub;
}

/** Every method of a store may be repeated. An exception breaks a stub, so each attempt takes a new one. */
export async function callStore<T, Stub = StoreStub>(
  env: Env,
  address: TenantAddress,
  store: string,
  call: (stub: Stub, isRepeat: boolean) => Promise<T>,
): Promise<T> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await call(stubOf(env, address, store), attempt > 1);
    } catch (error) {
      if (error instanceof StatusError) throw error;
      const { overloaded, retryable, durableObjectReset, message } = error as Error & Record<string, unknown>;
      if (overloaded) throw tooManyRequests(`the tenant's store "${store}" is overloaded, please try again later`, 1);
      if (!(retryable || durableObjectReset) || attempt === ATTEMPTS)
        throw unavailable(`the tenant's store "${store}" failed: ${message}`);
      await scheduler.wait(FIRST_BACKOFF_MS * 2 ** attempt * Math.random());
    }
  }
}
