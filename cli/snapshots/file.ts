import { createHash, randomUUID } from "node:crypto";
import { createReadStream, createWriteStream, renameSync, rmSync } from "node:fs";
import { pipeline as connect } from "node:stream";
import { pipeline } from "node:stream/promises";
import { createGunzip, createGzip } from "node:zlib";
import * as v from "valibot";
import {
  FORMAT,
  FORMAT_VERSION,
  type Header,
  HeaderSchema,
  MAX_LINE_BYTES,
  type Trailer,
} from "../../machinery/snapshot/format.ts";

/** `items` gives each object's line, with its line break. It throws at the end if they were not all there. */
export type Snapshot = { readonly header: Header; readonly items: AsyncIterable<string> };

const NEWLINE = 0x0a;

async function* printed({ header, items }: Snapshot): AsyncGenerator<string> {
  const first = `${JSON.stringify(header)}\n`;
  const hash = createHash("sha256").update(first);
  let objects = 0;
  yield first;
  for await (const line of items) {
    hash.update(line);
    objects++;
    yield line;
  }
  yield `${JSON.stringify({ objects, sha256: hash.digest("hex") } satisfies Trailer)}\n`;
}

/** For the owner only. The file appears whole, or stays as it was. */
export async function writeSnapshot(file: string, snapshot: Snapshot): Promise<void> {
  const partial = `${file}.${randomUUID().slice(0, 8)}.partial`;
  const discard = (): void => rmSync(partial, { force: true });
  process.on("exit", discard);
  try {
    await pipeline(
      printed(snapshot),
      createGzip(),
      createWriteStream(partial, { flags: "wx", mode: 0o600, flush: true }),
    );
    renameSync(partial, file);
  } finally {
    discard();
    process.off("exit", discard);
  }
}

function foreign(file: string): Error {
  return new Error(`${file} is not an edgeplane snapshot`);
}

function damaged(file: string, why: string): Error {
  return new Error(`${file} is damaged: ${why}`);
}

async function* unzipped(file: string): AsyncGenerator<Buffer> {
  try {
    yield* connect(createReadStream(file), createGunzip(), () => {});
  } catch (error) {
    const { code = "", message } = error as NodeJS.ErrnoException;
    if (!code.startsWith("Z_")) throw error;
    if (message === "incorrect header check") throw foreign(file);
    throw damaged(file, code === "Z_BUF_ERROR" ? "it is cut short" : message);
  }
}

/** Never holds more than one line, however far the file expands. */
async function* linesOf(file: string): AsyncGenerator<string, void> {
  let pending: Buffer[] = [];
  let length = 0;
  for await (const chunk of unzipped(file)) {
    for (let start = 0; start < chunk.length; ) {
      const end = chunk.indexOf(NEWLINE, start) + 1 || chunk.length;
      pending.push(chunk.subarray(start, end));
      length += end - start;
      if (length > MAX_LINE_BYTES) throw damaged(file, `a line has more than ${MAX_LINE_BYTES} bytes`);
      start = end;
      if (chunk[end - 1] !== NEWLINE) break;
      yield Buffer.concat(pending).toString();
      [pending, length] = [[], 0];
    }
  }
  if (length) yield Buffer.concat(pending).toString();
}

function fieldsOf(line: string): Record<string, unknown> {
  try {
    return JSON.parse(line) ?? {};
  } catch {
    return {};
  }
}

function headerOf(file: string, line: string): Header {
  const fields = fieldsOf(line);
  if (fields.format !== FORMAT) throw foreign(file);
  if (Number(fields.version) > FORMAT_VERSION)
    throw new Error(
      `${file} has format ${Number(fields.version)}, from a later release; this one reads up to ${FORMAT_VERSION}`,
    );
  if (!v.is(HeaderSchema, fields)) throw damaged(file, "its header is malformed");
  return fields;
}

/** A line is passed on once another follows it, since the last is the trailer. */
async function* checked(file: string, first: string, lines: AsyncIterable<string>): AsyncGenerator<string> {
  const hash = createHash("sha256").update(first);
  let objects = 0;
  let last = "";
  for await (const line of lines) {
    if (last) {
      hash.update(last);
      objects++;
      yield last;
    }
    last = line;
  }
  const trailer = fieldsOf(last);
  if (trailer.sha256 === undefined) throw damaged(file, "it is cut short");
  if (trailer.sha256 !== hash.digest("hex") || trailer.objects !== objects)
    throw damaged(file, "its checksum does not match");
}

export async function readSnapshot(file: string): Promise<Snapshot> {
  const lines = linesOf(file);
  const first = (await lines.next()).value ?? "";
  return { header: headerOf(file, first), items: checked(file, first, lines) };
}

/** Reads the whole file, and returns how many objects it has. */
export async function verifySnapshot(file: string): Promise<number> {
  let objects = 0;
  for await (const _ of (await readSnapshot(file)).items) objects++;
  return objects;
}
