// Snapshots in the format of age (age-encryption.org), so that its own tools open them too.

import { writeFileSync } from "node:fs";
import { Readable } from "node:stream";
import { readText } from "../../client/node/text-file.ts";
import { messageOf } from "../../machinery/text.ts";
import { UsageError } from "../command.ts";

export type Bytes = AsyncIterable<Uint8Array>;
export type Cipher = (bytes: Bytes) => Bytes;

export const AGE_MAGIC = "age-encryption.org/";

/** It is loaded only when it is asked for. */
const library = (): Promise<typeof import("age-encryption")> => import("age-encryption");

function webStreamOf(bytes: Bytes): ReadableStream<Uint8Array> {
  return Readable.toWeb(Readable.from(bytes, { objectMode: false })) as ReadableStream<Uint8Array>;
}

/** Nothing, if there is no recipient. */
export async function encryptionFor(recipients: readonly string[] = []): Promise<Cipher | undefined> {
  if (recipients.length === 0) return undefined;
  const encrypter = new (await library()).Encrypter();
  for (const recipient of recipients) {
    try {
      encrypter.addRecipient(recipient);
    } catch {
      // It may be the private key, which must not reach a log.
      throw new UsageError('--encrypt-to must be an age recipient: the public key, which starts with "age1"');
    }
  }
  return async function* (bytes) {
    yield* await encrypter.encrypt(webStreamOf(bytes));
  };
}

/** `file` holds private keys, one on each line, as age-keygen writes them. */
export async function decryptionWith(file: string | undefined): Promise<Cipher | undefined> {
  if (file === undefined) return undefined;
  if (file.startsWith("AGE-SECRET-KEY-")) throw new UsageError("--identity takes the file that holds the key");
  const decrypter = new (await library()).Decrypter();
  const keys = readText(file).match(/^\s*AGE-SECRET-KEY-\S+/gm) ?? [];
  if (keys.length === 0) throw new Error(`${file} has no line that starts with AGE-SECRET-KEY-`);
  try {
    for (const key of keys) decrypter.addIdentity(key.trim());
  } catch {
    throw new Error(`${file} holds a key that is mistyped or cut short`);
  }
  return async function* (bytes) {
    try {
      yield* await decrypter.decrypt(webStreamOf(bytes));
    } catch (error) {
      const isOther = messageOf(error).includes("no identity matched");
      throw new Error(isOther ? `it is encrypted to another key than those in ${file}` : "it is cut short or altered");
    }
  };
}

/** Returns its recipient. An existing file is never replaced: it may be the only way into older backups. */
export async function generateIdentity(file: string): Promise<string> {
  const age = await library();
  const identity = await age.generateIdentity();
  const recipient = await age.identityToRecipient(identity);
  writeFileSync(file, `# public key: ${recipient}\n${identity}\n`, { flag: "wx", mode: 0o600, flush: true });
  return recipient;
}
