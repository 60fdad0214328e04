// As much of ASN.1's encoding as a certificate needs. An X.509 library would double the time of a first start.

export function tagged(tag: number, ...parts: Uint8Array[]): Buffer {
  const content = Buffer.concat(parts);
  const { length } = content;
  const size = length < 0x80 ? [length] : length < 0x100 ? [0x81, length] : [0x82, length >> 8, length & 0xff];
  return Buffer.concat([Buffer.of(tag, ...size), content]);
}

export const TRUE = tagged(0x01, Buffer.of(0xff));

/** `bytes` are big-endian, with the top bit clear and no needless leading zero. */
export function integer(bytes: Uint8Array): Buffer {
  return tagged(0x02, bytes);
}

export function bitString(bytes: Uint8Array, unusedBits = 0): Buffer {
  return tagged(0x03, Buffer.of(unusedBits), bytes);
}

export function octetString(bytes: Uint8Array): Buffer {
  return tagged(0x04, bytes);
}

export function objectId(dotted: string): Buffer {
  const [first = 0, second = 0, ...rest] = dotted.split(".").map(Number);
  return tagged(0x06, Buffer.from([first * 40 + second, ...rest].flatMap((arc) => base128(arc, 0))));
}

export function utf8String(text: string): Buffer {
  return tagged(0x0c, Buffer.from(text));
}

/** RFC 5280 wants two-digit years until 2049, and four from then on. */
export function time(date: Date): Buffer {
  const digits = date.toISOString().replace(/[-:T]|\.\d+/g, "");
  return date.getUTCFullYear() < 2050 ? tagged(0x17, Buffer.from(digits.slice(2))) : tagged(0x18, Buffer.from(digits));
}

export function sequence(...items: Uint8Array[]): Buffer {
  return tagged(0x30, ...items);
}

export function set(item: Uint8Array): Buffer {
  return tagged(0x31, item);
}

function base128(value: number, continuation: number): number[] {
  return [...(value > 0x7f ? base128(value >> 7, 0x80) : []), (value & 0x7f) | continuation];
}
