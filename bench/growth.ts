// Measures edgeplane at a usual size and at ten times it, with its heap capped at Cloudflare's 128 MB.
import { parseArgs } from "node:util";
import { bindings, definitions, namespaces, tenants } from "./growth-configuration.ts";
import type { Dimension } from "./growth-measures.ts";
import { largeObjects, manyObjects, passingEvents } from "./growth-objects.ts";
import { startInspected } from "./growth-server.ts";
import { inParallel } from "./http.ts";

const { values: flags } = parseArgs({
  options: {
    /** A pattern for the names of what to grow. */
    only: { type: "string", default: "" },
    /** How many run at once. No figure is a wall time, so they hardly disturb each other. */
    servers: { type: "string", default: "2" },
  },
});

const show = (value: number): string =>
  value.toLocaleString("en", value < 100 ? { maximumSignificantDigits: 2 } : { maximumFractionDigits: 0 });

/** Each gets a new server, so that it does not run on what another has left. */
async function measure({ name, usual, prepare }: Dimension): Promise<string[]> {
  const server = await startInspected();
  try {
    const grow = await prepare(server);
    const [small, large] = [await grow(0, usual), await grow(usual, 10 * usual)];
    const title = `${show(usual)} → ${show(10 * usual)} ${name}`;
    return Object.entries(small).map(
      ([figure, before], row) =>
        `| ${row ? "" : title} | ${figure} | ${show(before)} | ${show(large[figure] ?? Number.NaN)} |`,
    );
  } finally {
    await server.stop();
  }
}

const wanted = [manyObjects, tenants, namespaces, bindings, definitions, largeObjects, passingEvents].filter(
  ({ name }) => new RegExp(flags.only, "i").test(name),
);
const rows: string[][] = [];
await inParallel(wanted.length, Number(flags.servers), async (i) => (rows[i] = await measure(wanted[i] as Dimension)));
console.log(["| What grows | Measured | Usual size | Ten times |", "|---|---|--:|--:|", ...rows.flat()].join("\n"));
