import { type Json, printJson } from "../../machinery/json.ts";
import { sha256 } from "../../machinery/sha256.ts";

/** SHA-256, in hexadecimal. */
export async function hashOf(value: Json): Promise<string> {
  const digest = await sha256(printJson(value));
  return Array.from(new Uint8Array(digest), (byte) => byte.toString(16).padStart(2, "0")).join("");
}
