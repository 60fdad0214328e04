// Measures edgeplane at a usual size and at ten times it, with its heap capped at Cloudflare's 128 MB.
import { parseArgs } from "node:util";
import { configurationDimensions } from "./growth-configuration.ts";
import type { Dimension } from "./growth-measures.ts";
import { objectDimensions } from "./growth-objects.ts";
import { startInspected } from "./growth-server.ts";

const { values: flags } = parseArgs({
  options: {
    /** A pattern for the names of what to grow. */
    only: { type: "string", default: "" },
  },
});

const show = (value: number): string =>
  value.toLocaleString("en", value < 100 ? { maximumSignificantDigits: 2 } : { maximumFractionDigits: 0 });

/** Each gets a new server, so that it does not run on what another has left. */
async function measure({ name, usual, prepare }: Dimension): Promise<void> {
  const server = await startInspected();
  try {
    const grow = await prepare(server);
    const [small, large] = [await grow(0, usual), await grow(usual, 10 * usual)];
    let title = `${show(usual)} → ${show(10 * usual)} ${name}`;
    for (const [figure, before] of Object.entries(small)) {
      console.log(`| ${title} | ${figure} | ${show(before)} | ${show(large[figure] ?? Number.NaN)} |`);
      title = "";
    }
  } finally {
    await server.stop();
  }
}

console.log("| What grows | Measured | Usual size | Ten times |\n|---|---|--:|--:|");
for (const dimension of [...objectDimensions, ...configurationDimensions]) {
  if (new RegExp(flags.only, "i").test(dimension.name)) await measure(dimension);
}
