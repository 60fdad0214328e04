import { StatusError } from "../../machinery/status.ts";
import type { Filter } from "./filter.ts";
import { Throttled } from "./flowcontrol/ticket.ts";

/** Holds a seat until the answer begins. Runs after impersonation, so the user acted as is classified. */
export const flowControl: Filter = async (c, next) => {
  const { ticket } = c.env;
  try {
    const waiting = ticket?.enter(c.get("call"));
    if (waiting) await waiting;
    await next();
  } finally {
    ticket?.leave();
  }
};

/** What is refused or answered before `flowControl` still costs a store call to confirm, so it is limited here. */
export const refusalLimit: Filter = async ({ env: { call, ticket } }, next) => {
  try {
    await next();
  } catch (error) {
    if (error instanceof StatusError && !(error instanceof Throttled)) ticket?.payUnauthenticated(call);
    throw error;
  }
  ticket?.payUnauthenticated(call);
};
