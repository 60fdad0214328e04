import { StatusError, tooManyRequests, tryLater, unavailable } from "../../machinery/status.ts";
import { DISK_PROBE, MISSING, StoreLost } from "../../machinery/store/loss.ts";
import { storeName, type TenantAddress } from "../../machinery/store/placement.ts";
import type { CallStore, StoreStub } from "../../machinery/store/stub.ts";

type Failure = Error & { overloaded?: boolean; retryable?: boolean; durableObjectReset?: boolean };
type Stub = StoreStub & { readonly id: DurableObjectId };

const ATTEMPTS = 5;
const ATTEMPTS_TO_OPEN = 3;
/** Some 27 seconds, which is longer than another machine takes to adopt the stores of one that has died. */
const ATTEMPTS_WHILE_AWAY = 40;
const FIRST_BACKOFF_MS = 20;
const MAX_BACKOFF_MS = 1000;

/** This is all that workerd says of a database that it cannot open. Its log has the cause, under a reference. */
function isOpaque({ message }: Failure): boolean {
  return message.startsWith("internal error");
}

function damageOf(failure: Failure, attempt: number): string | undefined {
  const { message } = failure;
  if (message === MISSING) return "is missing or empty";
  if (/SQLITE_(CORRUPT|NOTADB|IOERR_SHORT_READ)/.test(message)) return "is damaged";
  if (isOpaque(failure) && attempt >= ATTEMPTS_TO_OPEN) return `cannot be opened (${message})`;
  return undefined;
}

/** Nothing, if the call should be made again. */
function refusalFor(failure: Failure, store: string, attempt: number, idOf: () => string): StatusError | undefined {
  const { overloaded, retryable, durableObjectReset, message } = failure;
  if (overloaded) return tooManyRequests(`the tenant's store "${store}" is overloaded, please try again later`, 1);
  const failed = `the tenant's store "${store}" failed: ${message}`;
  if (message.includes("SQLITE_FULL")) return unavailable(failed);
  if (retryable) return attempt < ATTEMPTS_WHILE_AWAY ? undefined : tryLater(failed);
  const damage = damageOf(failure, attempt);
  if (damage) return new StoreLost(store, `its database ${idOf()}.sqlite ${damage}`);
  const mayPass = durableObjectReset || isOpaque(failure);
  return mayPass && attempt < ATTEMPTS ? undefined : unavailable(failed);
}

function stubOf(binding: DurableObjectNamespace, address: TenantAddress, store: string): Stub {
  const { jurisdiction } = address;
  const namespace = jurisdiction ? binding.jurisdiction(jurisdiction as DurableObjectJurisdiction) : binding;
  const locationHint = address.locationHint as DurableObjectLocationHint | undefined;
  return namespace.getByName(storeName(address, store), locationHint && { locationHint }) as unknown as Stub;
}

function hasRoom(binding: DurableObjectNamespace): Promise<boolean> {
  return stubOf(binding, DISK_PROBE.address, DISK_PROBE.store)
    .probeDisk()
    .then(
      () => true,
      () => false,
    );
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
        const refusal = refusalFor(error as Failure, store, attempt, () => String(stubOf(binding, address, store).id));
        // On a full disk no database can be opened, and none is lost.
        if (refusal instanceof StoreLost && isOpaque(error as Failure) && !(await hasRoom(binding)))
          throw unavailable(`the tenant's store "${store}" cannot be opened: the disk is full or failing`);
        if (refusal) throw refusal;
        await scheduler.wait(Math.min(FIRST_BACKOFF_MS * 2 ** attempt, MAX_BACKOFF_MS) * (1 - Math.random() / 2));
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
