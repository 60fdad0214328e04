import { StatusError } from "../../machinery/status.ts";
import type { Filter } from "./filter.ts";
import { Throttled } from "./flowcontrol/ticket.ts";

/** Holds a seat until the answer begins. Runs after impersonation, so the user acted as is classified. */
export const flowControl: Filter = async ({ env: exchange }, next) => {
  if (exchange.isInternal) return next();
  try {
    const waiting = exchange.ticket.enter(exchange);
    if (waiting) await waiting;
    await next();
  } finally {
    exchange.ticket.leave();
  }
};

/** What is refused or answered before `flowControl` still costs a store call to confirm, so it is limited here. */
export const refusalLimit: Filter = async ({ env: exchange }, next) => {
  if (exchange.isInternal) return next();
  try {
    await next();
  } catch (error) {
    if (!(error instanceof StatusError) || error instanceof Throttled) throw error;
    exchange.ticket.payUnauthenticated(exchange);
    throw error;
  }
  exchange.ticket.payUnauthenticated(exchange);
};
