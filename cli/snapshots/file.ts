import { createHash } from "node:crypto";
import * as v from "valibot";
import type { Snapshot } from "../../client/snapshot.ts";
import {
  FORMAT,
  FORMAT_VERSION,
  type Header,
  HeaderSchema,
  MAX_LINE_BYTES,
  type Trailer,
} from "../../machinery/snapshot/format.ts";
import type { Cipher } from "./age.ts";
import { damaged, foreign, nameOf, readBytes, writeBytes } from "./bytes.ts";

const NEWLINE = 0x0a;
/** Each piece that gzip is handed is a trip to another thread. */
const CHUNK_LENGTH = 256 * 1024;

async function* printed({ header, items }: Snapshot): AsyncGenerator<string> {
  const first = `${JSON.stringify(header)}\n`;
  const hash = createHash("sha256").update(first);
  let objects = 0;
  yield first;
  let chunk = "";
  for await (const line of items) {
    hash.update(line);
    objects++;
    chunk += line;
    if (chunk.length < CHUNK_LENGTH) continue;
    yield chunk;
    chunk = "";
  }
  yield chunk;
  yield `${JSON.stringify({ objects, sha256: hash.digest("hex") } satisfies Trailer)}\n`;
}

export function writeSnapshot(file: string, snapshot: Snapshot, encrypt?: Cipher): Promise<void> {
  return writeBytes(file, printed(snapshot), encrypt);
}

/** Never holds more than one line, however far the file expands. */
async function* linesOf(file: string, decrypt: Cipher | undefined): AsyncGenerator<string, void> {
  let pending: Buffer[] = [];
  let length = 0;
  for await (const chunk of readBytes(file, decrypt)) {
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
      `${nameOf(file)} has format ${Number(fields.version)}, from a later release; this one reads up to ${FORMAT_VERSION}`,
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

export async function readSnapshot(file: string, decrypt?: Cipher): Promise<Snapshot> {
  const lines = linesOf(file, decrypt);
  const first = (await lines.next()).value ?? "";
  return { header: headerOf(file, first), items: checked(file, first, lines) };
}

/** Reads the whole file, and returns how many objects it has. */
export async function verifySnapshot(file: string, decrypt?: Cipher): Promise<number> {
  let objects = 0;
  for await (const _ of (await readSnapshot(file, decrypt)).items) objects++;
  return objects;
}
