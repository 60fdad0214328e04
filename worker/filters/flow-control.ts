import { StatusError } from "../../machinery/status.ts";
import { HeldByRequest } from "../platform/shares/request-memory.ts";
import type { Filter } from "./filter.ts";
import { Throttled } from "./flowcontrol/ticket.ts";

/** What a request costs whatever its size, in the worker and in the store. */
const READ_MICROSECONDS = 150;
const WRITE_MICROSECONDS = 350;
/** Rules, flow schemas and webhooks are matched one by one. */
const CONFIGURATION_BYTES_PER_MICROSECOND = 5000;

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

/** Gives the request an account for the objects that it holds, and waits for its tenant's turn. */
export const fairShare: Filter = async (c, next) => {
  const call = c.get("call");
  const { share } = call.cluster;
  using memory = new HeldByRequest();
  c.set("call", { ...call, memory });
  const turn = share.turn();
  if (turn) await turn;
  const judging = call.cluster.configuration.bytes / CONFIGURATION_BYTES_PER_MICROSECOND;
  share.charge(judging + (call.request.method === "GET" ? READ_MICROSECONDS : WRITE_MICROSECONDS));
  await next();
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
