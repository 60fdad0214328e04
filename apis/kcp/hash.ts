import { type Json, printJson } from "../../machinery/json.ts";

/** SHA-256, in hexadecimal. */
export async function hashOf(value: Json): Promise<string> {
  const digest = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(printJson(value)));
  return Array.from(new Uint8Array(digest), (byte) => byte.toString(16).padStart(2, "0")).join("");
}
