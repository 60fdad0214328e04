import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { apiextensions, type Client } from "../client/index.ts";
import { readText } from "../client/node/text-file.ts";
import { decodeYamlDocuments } from "../machinery/codecs/yaml.ts";
import { conditionOf } from "../machinery/conditions.ts";
import { isObject, type Json, valueAt } from "../machinery/json.ts";
import { messageOf } from "../machinery/text.ts";

export type Crd = apiextensions.CustomResourceDefinition;

/** A CustomResourceDefinition, or the path or `file:` URL of a file or a folder that holds some. */
export type CrdSource = string | URL | object;

const MANIFEST = /\.(?:ya?ml|json)$/i;

/** The CRDs among a file's documents. Other kinds are skipped, so a whole install manifest will do. */
export function crdsInFile(file: string): Json[] {
  return decodeYamlDocuments(readText(file))
    .flatMap((document) => (isObject(document) && Array.isArray(document.items) ? document.items : [document]))
    .filter((document) => valueAt(document, ["kind"]) === "CustomResourceDefinition");
}

function crdsAt(path: string): Json[] {
  const names = statSync(path).isDirectory() ? readdirSync(path).filter((name) => MANIFEST.test(name)) : undefined;
  const found = (names?.sort().map((name) => join(path, name)) ?? [path]).flatMap((file) => {
    try {
      return crdsInFile(file);
    } catch (error) {
      throw new Error(`${file}: ${messageOf(error)}`);
    }
  });
  if (found.length === 0) throw new Error(`${path} holds no CustomResourceDefinition`);
  return found;
}

export function readCrds(sources: readonly CrdSource[]): Crd[] {
  return sources.flatMap((source) => {
    if (source instanceof URL) return crdsAt(fileURLToPath(source));
    return typeof source === "string" ? crdsAt(source) : source;
  }) as Crd[];
}

/** When this returns, their kinds are served: the server settles a CRD's names before it answers. */
export async function installCrds(client: Client, crds: readonly Crd[]): Promise<void> {
  const definitions = client.resource(apiextensions.customResourceDefinitions);
  for (const crd of crds) {
    try {
      const { status } = await definitions.get(await definitions.create(crd, { fieldValidation: "Strict" }));
      const unmet = ["NamesAccepted", "Established"]
        .map((type) => conditionOf(status.conditions, type))
        .find((condition) => condition?.status === "False");
      if (unmet) throw new Error(unmet.message);
    } catch (error) {
      throw new Error(`cannot install the CRD ${crd.metadata?.name ?? "without a name"}: ${messageOf(error)}`);
    }
  }
}
