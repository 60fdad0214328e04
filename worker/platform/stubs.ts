import { StatusError, tooManyRequests, unavailable } from "../../machinery/status.ts";
import { storeName, type TenantAddress } from "../../machinery/store/placement.ts";
import type { CallStore, StoreStub } from "../../machinery/store/stub.ts";

const ATTEMPTS = 5;
const FIRST_BACKOFF_MS = 25;

function stubOf(binding: DurableObjectNamespace, address: TenantAddress, store: string): StoreStub {
  const { jurisdiction } = address;
  const namespace = jurisdiction ? binding.jurisdiction(jurisdiction as DurableObjectJurisdiction) : binding;
  const locationHint = address.locationHint as DurableObjectLocationHint | undefined;
  return namespace.getByName(storeName(address, store), locationHint && { locationHint }) as unknown as StoreStub;
}

/**
 * `local` is the store in which a job runs. It is called directly: Cloudflare bills an object's calls to itself, counts
 * them as subrequests, and may take them for a recursion. An exception breaks a stub, so each attempt takes a new one.
 */
export function storeCaller(binding: DurableObjectNamespace, local?: { name?: string; stub: StoreStub }): CallStore {
  return async (address, store, call) => {
    const isLocal = local !== undefined && local.name === storeName(address, store);
    for (let attempt = 1; ; attempt++) {
      try {
        return await call(isLocal ? local.stub : stubOf(binding, address, store), attempt > 1);
      } catch (error) {
        if (error instanceof StatusError) throw error;
        const { overloaded, retryable, durableObjectReset, message } = error as Error & Record<string, unknown>;
        if (overloaded) throw tooManyRequests(`the tenant's store "${store}" is overloaded, please try again later`, 1);
        if (!(retryable || durableObjectReset) || attempt === ATTEMPTS)
          throw unavailable(`the tenant's store "${store}" failed: ${message}`);
        await scheduler.wait(FIRST_BACKOFF_MS * 2 ** attempt * Math.random());
      }
    }
  };
}

/** Self-hosted workerd has none. */
export function hasJurisdiction(binding: DurableObjectNamespace, jurisdiction: string): boolean {
  try {
    binding.jurisdiction(jurisdiction as DurableObjectJurisdiction);
    return true;
  } catch {
    return false;
  }
}
