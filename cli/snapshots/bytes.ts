// What lies around a snapshot's lines: gzip, perhaps age, and a file or a standard stream.

import { randomUUID } from "node:crypto";
import { createReadStream, createWriteStream, renameSync, rmSync } from "node:fs";
import { pipeline as connect } from "node:stream";
import { pipeline } from "node:stream/promises";
import { createGunzip, createGzip } from "node:zlib";
import { messageOf } from "../../machinery/text.ts";
import { AGE_MAGIC, type Bytes, type Cipher } from "./age.ts";

/** As a file's name, it stands for standard input or output. */
export const STANDARD = "-";

const CHUNK_BYTES = 256 * 1024;

export function nameOf(file: string): string {
  return file === STANDARD ? "standard input" : file;
}

export function foreign(file: string): Error {
  return new Error(`${nameOf(file)} is not an edgeplane snapshot`);
}

export function damaged(file: string, why: string): Error {
  return new Error(`${nameOf(file)} is damaged: ${why}`);
}

/** For the owner only. A file appears whole, or stays as it was. */
export async function writeBytes(file: string, text: AsyncIterable<string>, encrypt?: Cipher): Promise<void> {
  const zipped = connect(text, createGzip({ level: 3, chunkSize: CHUNK_BYTES }), () => {});
  const bytes = encrypt ? encrypt(zipped) : zipped;
  if (file === STANDARD) return pipeline(bytes, process.stdout, { end: false });
  const partial = `${file}.${randomUUID().slice(0, 8)}.partial`;
  const discard = (): void => rmSync(partial, { force: true });
  process.on("exit", discard);
  try {
    await pipeline(bytes, createWriteStream(partial, { flags: "wx", mode: 0o600, flush: true }));
    renameSync(partial, file);
  } finally {
    discard();
    process.off("exit", discard);
  }
}

/** Enough of the start to tell the format by, and the whole once more. */
async function peek(source: Bytes): Promise<{ start: string; whole: Bytes }> {
  const chunks = source[Symbol.asyncIterator]();
  let head = Buffer.alloc(0);
  while (head.length < AGE_MAGIC.length) {
    const { done, value } = await chunks.next();
    if (done) break;
    head = Buffer.concat([head, value]);
  }
  async function* whole(): Bytes {
    yield head;
    yield* { [Symbol.asyncIterator]: () => chunks };
  }
  return { start: head.toString("latin1", 0, AGE_MAGIC.length), whole: whole() };
}

async function* decrypted(file: string, bytes: Bytes, decrypt: Cipher | undefined): Bytes {
  if (!decrypt) throw new Error(`${nameOf(file)} is encrypted: name the file that holds its key with --identity`);
  try {
    yield* decrypt(bytes);
  } catch (error) {
    throw new Error(`${nameOf(file)} does not decrypt: ${messageOf(error)}`);
  }
}

/** It also takes a snapshot that has been unzipped, as browsers do to downloads. */
export async function* readBytes(file: string, decrypt?: Cipher): AsyncGenerator<Buffer> {
  const { start, whole } = await peek(file === STANDARD ? process.stdin : createReadStream(file));
  if (start === "") throw damaged(file, "it is empty");
  if (start.startsWith("-----BEGIN AGE"))
    throw new Error(`${nameOf(file)} is in age's text form: pipe it through "age --decrypt"`);
  if (start.startsWith("{")) return yield* whole as AsyncIterable<Buffer>;
  try {
    yield* connect(
      start === AGE_MAGIC ? decrypted(file, whole, decrypt) : whole,
      createGunzip({ chunkSize: CHUNK_BYTES }),
      () => {},
    );
  } catch (error) {
    const { code = "", message } = error as NodeJS.ErrnoException;
    if (!code.startsWith("Z_")) throw error;
    if (message === "incorrect header check") throw foreign(file);
    throw damaged(file, code === "Z_BUF_ERROR" ? "it is cut short" : message);
  }
}
