// As much of PEM and ASN.1 as judging a signing request takes. An X.509 library would slow every start of the worker.

import { decodeBase64 } from "../../machinery/codecs/base64.ts";

/** Text or bytes that are not what they claim to be. */
export class Malformed extends Error {}

export type Element = { readonly tag: number; readonly content: Uint8Array; readonly whole: Uint8Array };
type PemBlock = { readonly label: string; readonly hasHeaders: boolean; readonly bytes: Uint8Array };

export const INTEGER = 0x02;
export const BIT_STRING = 0x03;
const OBJECT_ID = 0x06;
export const SEQUENCE = 0x30;
export const SET = 0x31;
const MAX_OBJECT_ID_LENGTH = 128;
/** Of one request or certificate: room for thousands of host names. Kubernetes has no such limit. */
const MAX_BYTES = 128 * 1024;

/** The blocks of a field of bytes. Text around them, and a block that cannot be decoded, are passed over. */
export function* pemBlocks(base64: string): Generator<PemBlock, undefined> {
  let open: { label: string; lines: string[] } | undefined;
  for (const line of atob(base64).split("\n")) {
    const [, edge, label = ""] = /^-----(BEGIN|END) (.*)-----$/.exec(line.trimEnd()) ?? [];
    if (!edge) {
      open?.lines.push(line);
      continue;
    }
    if (edge === "END" && open?.label === label) {
      const body = open.lines.filter((text) => !text.includes(":"));
      const bytes = decodeBase64(body.join(""));
      if (bytes) yield { label, hasHeaders: body.length < open.lines.length, bytes };
    }
    open = edge === "BEGIN" ? { label, lines: [] } : undefined;
  }
}

/** The elements that follow each other in `bytes`, which they must fill. */
function elements(bytes: Uint8Array): Element[] {
  const found: Element[] = [];
  for (let at = 0; at < bytes.length; ) {
    const [tag = 0, size = 0x80] = bytes.subarray(at, at + 2);
    const start = at + 2 + (size > 0x80 ? size - 0x80 : 0);
    const length = size < 0x80 ? size : bytes.subarray(at + 2, start).reduce((sum, byte) => sum * 256 + byte, 0);
    const isShortest = size < 0x80 || (length >= 0x80 && bytes[at + 2] !== 0);
    if (!isShortest || start + length > bytes.length) throw new Malformed("asn1: an element has a wrong length");
    found.push({ tag, content: bytes.subarray(start, start + length), whole: bytes.subarray(at, start + length) });
    at = start + length;
  }
  return found;
}

export function tagged(element: Element | undefined, tag: number): Element {
  if (element?.tag !== tag) throw new Malformed("asn1: an element is missing or of the wrong type");
  return element;
}

export function partsOf(element: Element | undefined, tag = SEQUENCE): Element[] {
  return elements(tagged(element, tag).content);
}

/** The parts of the one sequence that `bytes` hold. */
export function sequenceIn(bytes: Uint8Array): Element[] {
  if (bytes.length > MAX_BYTES) throw new Malformed(`a PEM block may not hold more than ${MAX_BYTES} bytes`);
  const [only, trailing] = elements(bytes);
  if (trailing) throw new Malformed("asn1: trailing data");
  return partsOf(only);
}

/** In dotted form. */
export function objectId(element: Element | undefined): string {
  const { content } = tagged(element, OBJECT_ID);
  if (content.length > MAX_OBJECT_ID_LENGTH) throw new Malformed("asn1: an object identifier is too long");
  const arcs: number[] = [];
  let arc = 0;
  for (const byte of content) {
    arc = arc * 128 + (byte & 0x7f);
    if (byte & 0x80) continue;
    arcs.push(arc);
    arc = 0;
  }
  const [joint = 0, ...rest] = arcs;
  const first = Math.min(2, Math.floor(joint / 40));
  return [first, joint - 40 * first, ...rest].join(".");
}

/** Why `read` found its input malformed, as a list of none or one. */
export function faultsOf(read: () => unknown): string[] {
  try {
    read();
    return [];
  } catch (error) {
    if (error instanceof Malformed) return [error.message];
    throw error;
  }
}
