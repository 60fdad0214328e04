import { writeFileSync } from "node:fs";
import { apiextensions } from "../../client/index.ts";
import { connect, type KubeconfigOptions } from "../../client/node/index.ts";
import { printTypes } from "../../client/typescript.ts";
import { type Json, valueAt } from "../../machinery/json.ts";
import { messageOf } from "../../machinery/text.ts";
import { CONTEXT_FLAGS } from "../arguments.ts";
import { parseFlags } from "../command.ts";
import { crdsInFile } from "../crds.ts";

export const usage = `Writes TypeScript types for custom resources, to use with edgeplane/client.

Usage: edgeplane types [NAME|GROUP ...] [FLAGS]

  NAME|GROUP           Only these CRDs, or those of these groups (default: all)
  -f, --filename FILE  Read CRDs from YAML or JSON instead of a server; may be repeated
  -o, --output FILE    Where to write (default: standard output)
  --kubeconfig FILE    Default: KUBECONFIG, then ~/.kube/config
  --context NAME       Default: the current context`;

const FLAGS = {
  filename: { type: "string", short: "f", multiple: true },
  output: { type: "string", short: "o" },
  ...CONTEXT_FLAGS,
} as const;

type Definition = apiextensions.CustomResourceDefinition;

const NEEDED_TEXT = ["metadata.name", "spec.group", "spec.scope", "spec.names.kind", "spec.names.plural"];

export async function run(args: string[]): Promise<void> {
  const { values: flags, positionals: wanted } = parseFlags(args, FLAGS);
  const all = flags.filename ? flags.filename.flatMap(fromFile) : await fromServer(flags);
  const isNamed = ({ metadata, spec }: Definition, name: string): boolean => [metadata.name, spec.group].includes(name);
  const missing = wanted.filter((name) => !all.some((definition) => isNamed(definition, name)));
  if (missing.length) throw new Error(`no CustomResourceDefinition has the name or group ${missing.join(", ")}`);
  if (!all.length) throw new Error("found no CustomResourceDefinition");

  const text = printTypes(all.filter((each) => !wanted.length || wanted.some((name) => isNamed(each, name))));
  if (flags.output) writeFileSync(flags.output, text);
  else process.stdout.write(text);
}

async function fromServer({ kubeconfig, context }: KubeconfigOptions): Promise<Definition[]> {
  const definitions = [];
  for await (const each of connect({ kubeconfig, context }).resource(apiextensions.customResourceDefinitions).all())
    definitions.push(each);
  return definitions;
}

function fromFile(file: string): Definition[] {
  try {
    return crdsInFile(file).map(checked);
  } catch (error) {
    throw new Error(`${file}: ${messageOf(error)}`);
  }
}

function checked(document: Json): Definition {
  const versions = valueAt(document, ["spec", "versions"]);
  const hasVersions = Array.isArray(versions) && versions.every((each) => typeof valueAt(each, ["name"]) === "string");
  const absent = NEEDED_TEXT.find((path) => typeof valueAt(document, path.split(".")) !== "string");
  if (absent || !hasVersions) throw new Error(`a CustomResourceDefinition lacks ${absent ?? "spec.versions[*].name"}`);
  const scope = valueAt(document, ["spec", "scope"]);
  if (scope !== "Namespaced" && scope !== "Cluster")
    throw new Error(`spec.scope must be Namespaced or Cluster, not ${JSON.stringify(scope)}`);
  return document as unknown as Definition;
}
