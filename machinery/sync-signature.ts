// How the server signs a call to a sync hook, for the server and for the client's handler alike.

import { encode } from "jose/base64url";
import { sha256 } from "./sha256.ts";

export const SIGNATURE_HEADER = "edgeplane-signature";
export const SIGNATURE_TYPE = "edgeplane-sync+jwt";

export function audienceOf(controller: string): string {
  return `webhookcontroller:${controller}`;
}

/** The claim `sha256`, which ties a signature to one body. */
export async function digestOf(body: string): Promise<string> {
  return encode(new Uint8Array(await sha256(body)));
}
