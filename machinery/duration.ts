const GO_DURATION = /^[-+]?(?:0|(?:(?:\d+(?:\.\d*)?|\.\d+)(?:[nuµμm]?s|m|h))+)$/;
export const MAX_DURATION_LENGTH = 256;

const NANOSECONDS: Readonly<Record<string, bigint>> = {
  ns: 1n,
  us: 1000n,
  µs: 1000n,
  μs: 1000n,
  ms: 1_000_000n,
  s: 1_000_000_000n,
  m: 60_000_000_000n,
  h: 3_600_000_000_000n,
};

/** Reads Go's notation, such as `1h30m` or `-1.5s`, as nanoseconds. Gives nothing for text that Go would refuse. */
export function parseGoDuration(text: string): bigint | undefined {
  if (text.length > MAX_DURATION_LENGTH || !GO_DURATION.test(text)) return undefined;
  let nanos = 0n;
  for (const [, units = "", fraction = "", unit = ""] of text.matchAll(/(?=[\d.])(\d*)\.?(\d*)([^\d.]+)/g))
    nanos += (BigInt(units + fraction) * (NANOSECONDS[unit] ?? 0n)) / 10n ** BigInt(fraction.length);
  if (text.startsWith("-")) nanos = -nanos;
  return nanos === BigInt.asIntN(64, nanos) ? nanos : undefined;
}

/** Go's notation with days in front, such as `7d12h`, as kubectl prints ages. */
export function parseSeconds(text: string): number | undefined {
  const [, days = "0", rest = ""] = /^(?:(\d{1,9})d)?([\d.].*)?$/.exec(text) ?? [];
  const nanos = rest ? parseGoDuration(rest) : text === `${days}d` ? 0n : undefined;
  return nanos === undefined ? undefined : Number(days) * 86_400 + Number(nanos) / 1e9;
}
