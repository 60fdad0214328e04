import { styleText } from "node:util";
import { connect } from "../../client/node/index.ts";
import type { ObjectRevision } from "../../machinery/history.ts";
import { printJson } from "../../machinery/json.ts";
import { diffObjects, isBaseline, managerOf, readableYaml, type Step, stepsOf } from "../../machinery/object-diff.ts";
import { CONTEXT_FLAGS } from "../arguments.ts";
import { parseFlags, UsageError } from "../command.ts";

export const usage = `Shows an object's recent revisions as diffs, newest first. The object may have been deleted.

Usage: edgeplane history KIND/NAME [FLAGS]

  -n, --namespace NAME  Default: the context's
  --limit N             How many revisions (default: 20; 0 for all that are kept)
  -o, --output FORMAT   diff (default) or json
  --kubeconfig FILE     Default: KUBECONFIG, then ~/.kube/config
  --context NAME        Default: the current context`;

const FLAGS = {
  namespace: { type: "string", short: "n" },
  limit: { type: "string", default: "20" },
  output: { type: "string", short: "o", default: "diff" },
  ...CONTEXT_FLAGS,
} as const;

export async function run(args: string[]): Promise<void> {
  const { values: flags, positionals } = parseFlags(args, FLAGS);
  const [kind, name, ...extra] = positionals.flatMap((word) => word.split("/"));
  if (!kind || !name || extra.length) throw new UsageError("name one object, as KIND/NAME");
  if (!/^\d+$/.test(flags.limit)) throw new UsageError("--limit must be a whole number");
  if (!["diff", "json"].includes(flags.output)) throw new UsageError("--output must be diff or json");
  const limit = Number(flags.limit) || Number.POSITIVE_INFINITY;

  const client = connect({ kubeconfig: flags.kubeconfig, context: flags.context });
  const objects = client.resource(await client.resourceNamed(kind), flags.namespace);
  const revisions: ObjectRevision[] = [];
  // One more than is shown, to compare the last with.
  for await (const revision of objects.history(name)) if (revisions.push(revision) > limit) break;

  if (flags.output === "json") console.log(printJson(revisions.slice(0, limit), 2));
  else console.log(stepsOf(revisions).slice(0, limit).map(printStep).join("\n\n"));
}

function printStep(step: Step): string {
  const manager = managerOf(step);
  // Quoted, since a name may hold anything.
  const author = [step.user && `user ${JSON.stringify(step.user)}`, manager && `by ${manager}`];
  const heading = [`revision ${step.resourceVersion}`, step.type, step.time, ...author].filter(Boolean).join("  ");
  return [styleText("bold", heading), ...printChange(step)].join("\n");
}

function printChange(step: Step): string[] {
  if (isBaseline(step)) return ["(earlier revisions are no longer kept)", readableYaml(step.object).trimEnd()];
  const lines = diffObjects(step.before, step.object).flatMap(({ oldStart, oldLines, newStart, newLines, lines }) => [
    styleText("cyan", `@@ -${oldStart},${oldLines} +${newStart},${newLines} @@`),
    ...lines.map((line) => (line.startsWith(" ") ? line : styleText(line.startsWith("+") ? "green" : "red", line))),
  ]);
  return lines.length ? lines : ["(only field ownership changed)"];
}
