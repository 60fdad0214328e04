import type { EntranceFilter } from "./filter.ts";

/** Once the warnings pass this in all, each is cut short, and the rest are left out. */
const MAX_CHARACTERS = 4096;
const SHORTENED = 256;

/** Users' text stays text: a header holds no control character, and only quoted quotes. */
function asHeader(text: string): string {
  return `299 - "${text.replace(/\p{Cc}/gu, " ").replace(/["\\]/g, "\\$&")}"`;
}

export const warnings: EntranceFilter = async (c, next) => {
  await next();
  const all = [...(c.get("call")?.attempt.warnings ?? [])];
  const isLong = all.reduce((sum, { length }) => sum + length, 0) > MAX_CHARACTERS;
  let room = MAX_CHARACTERS;
  for (const warning of all) {
    if (room <= 0) break;
    const text = isLong ? warning.slice(0, SHORTENED) : warning;
    c.res.headers.append("warning", asHeader(text));
    room -= text.length;
  }
};
