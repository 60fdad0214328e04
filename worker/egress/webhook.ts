import { decodeJson } from "../../machinery/codecs/json.ts";
import { type Json, printJson } from "../../machinery/json.ts";
import { StatusError } from "../../machinery/status.ts";
import type { Call } from "../contracts/call.ts";
import { OutboundError, type Target } from "../platform/outbound.ts";
import type { Egress, TenantInit } from "./egress.ts";

/** The webhook answered, but not as its protocol says. */
export class BadAnswer extends Error {}

/** Whether the error is the webhook's doing, or the network's. Any other is a bug of the server. */
export function isWebhookFailure(error: unknown): error is Error {
  return error instanceof BadAnswer || error instanceof OutboundError || error instanceof StatusError;
}

/**
 * Kubernetes drops repeated and final slashes from a webhook's path. envtest counts on it: its URLs have two slashes
 * after the host, which Go's server would answer with a redirect.
 */
function tidied(target: Target): Target {
  const tidy = (address: string): string =>
    address.replace(/^(https:\/\/)?([^?]*)/i, (_all, scheme = "", path: string) => {
      return scheme + path.replace(/\/+/g, "/").replace(/\/$/, "");
    });
  if ("url" in target) return { url: tidy(target.url) };
  return { service: { ...target.service, path: tidy(target.service.path ?? "") } };
}

/** The address as the tenant wrote it, wherever the operator leads it. */
function urlOf(target: Target): string {
  if ("url" in target) return target.url;
  const { name, namespace, port = 443, path = "" } = target.service;
  return `https://${name}.${namespace}.svc:${port}${path}`;
}

/** Sends an AdmissionReview or a ConversionReview, and returns the answer unchecked. */
export async function postReview(
  egress: Egress,
  call: Call,
  target: Target,
  review: object,
  settings: Pick<TenantInit, "caBundle" | "timeoutMs" | "maxBytes" | "makeRoom">,
): Promise<Json> {
  const response = await egress
    .fetch(
      call,
      { ...tidied(target), isWebhook: true },
      {
        method: "POST",
        headers: { "Content-Type": "application/json", Accept: "application/json" },
        body: printJson(review),
        ...settings,
      },
    )
    .catch((error: unknown) => {
      if (!(error instanceof OutboundError) || error.fault !== "timeout") throw error;
      // Clients match on Go's words.
      throw new OutboundError("timeout", `failed to call webhook: Post "${urlOf(target)}": context deadline exceeded`);
    });
  if (!response.ok) throw new BadAnswer(`the server answered with status ${response.status}`);
  return decodeJson(await response.text());
}
