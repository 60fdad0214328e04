import { type Json, printJson } from "../../machinery/json.ts";
import { sha256 } from "../../machinery/sha256.ts";

/** Without vowels, so that it spells nothing. */
const ALPHABET = "bcdfghjklmnpqrstvwxz2456789";
const LENGTH = 10;

/** Names a revision after its template, or a slice after its place. It has 47 bits, so collisions are not counted. */
export async function hashOf(value: Json): Promise<string> {
  const digest = await sha256(printJson(value));
  return Array.from(new Uint8Array(digest, 0, LENGTH), (byte) => ALPHABET[byte % ALPHABET.length]).join("");
}

/** A name has at most 253 characters. */
export function revisionName(ownerName = "", hash: string): string {
  return `${ownerName.slice(0, 252 - LENGTH)}-${hash}`;
}
