import { StatusError } from "../../machinery/status.ts";
import { unlessLost } from "../../machinery/store/loss.ts";

/** The request was judged under old configuration, and wrote nothing. Let it pass: the request is then replayed. */
export class StaleConfiguration extends Error {}

/** A commit failed, and may have taken effect all the same. Neither the server nor the client may send it again. */
export class UncertainWrite extends StatusError {
  constructor(cause: string) {
    super(503, "ServiceUnavailable", `the write may or may not have taken effect: ${cause}`);
  }
}

/** The tenant at this address was deleted, or never was. */
export class TenantGone extends Error {}

/** The tenant has no stores until a restore has filled them. */
export class TenantPending extends StatusError {
  constructor() {
    super(503, "ServiceUnavailable", "the tenant is waiting for a restore or a clone to fill it");
  }
}

/** For `.catch`, where the tenant that is gone is not the request's own. */
export function unlessGone(error: unknown): undefined {
  if (!(error instanceof TenantGone)) throw error;
}

/** The same, and for a tenant whose `main` is lost. */
export function unlessAbsent(error: unknown): undefined {
  return error instanceof TenantGone ? undefined : unlessLost(error);
}
