// Fails if an import of `worker/`, of a type too, points up or sideways, or closes a circle among files or folders.
import { globSync, readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { parseArgs } from "node:util";

/** From the bottom up. See docs/architecture.md. */
const LAYERS: readonly (readonly string[])[] = [
  ["contracts"],
  ["platform", "config"],
  ["storage"],
  ["registry", "auth", "egress"],
  ["admission", "apiextensions", "tenancy", "sharing", "usage"],
  ["endpoints"],
  ["filters"],
  ["loopback"],
  ["wiring"],
  ["server.ts"],
  ["index.ts"],
];
const FIRST_LAYER_WITH_HTTP = LAYERS.findIndex((layer) => layer.includes("endpoints"));

type Import = readonly [from: string, to: string];

const [root = "worker"] = parseArgs({ allowPositionals: true }).positionals;
const faults: string[] = [];
const imports: Import[] = [];
const topOf = (path: string): string => path.split("/", 1).join();
const layerOf = (path: string): number => LAYERS.findIndex((layer) => layer.includes(topOf(path)));

for (const file of globSync("**/*.ts", { cwd: root })) {
  if (layerOf(file) < 0) faults.push(`${file} is in no layer`);
  for (const [, specifier = ""] of readFileSync(join(root, file), "utf8").matchAll(/(?:from |import ?\(?)"([^"]+)"/g)) {
    const target = relative(root, join(root, dirname(file), specifier));
    if (specifier.startsWith(".") && !target.startsWith("..")) imports.push([file, target]);
    if (topOf(specifier) === "hono" && layerOf(file) < FIRST_LAYER_WITH_HTTP) faults.push(`${file} imports Hono`);
  }
}

for (const [from, to] of imports)
  if (topOf(from) !== topOf(to) && layerOf(to) >= layerOf(from))
    faults.push(`${from} imports ${to}, which is not below it`);

/** Reports each circle among the nodes that `nodeOf` puts files into. */
function findCircles(nodeOf: (file: string) => string): void {
  const edges = Map.groupBy(imports, ([from]) => nodeOf(from));
  const done = new Set<string>();
  function visit(node: string, path: readonly string[]): void {
    if (path.includes(node)) faults.push(`circle: ${[...path.slice(path.indexOf(node)), node].join(" → ")}`);
    if (path.includes(node) || done.has(node)) return;
    for (const next of new Set(edges.get(node)?.map(([, to]) => nodeOf(to))))
      if (next !== node) visit(next, [...path, node]);
    done.add(node);
  }
  for (const node of edges.keys()) visit(node, []);
}

findCircles((file) => file);
findCircles(dirname);
findCircles((file) => dirname(file).split("/", 2).join("/"));

for (const fault of new Set(faults)) console.error(fault);
process.exitCode = faults.length ? 1 : 0;
