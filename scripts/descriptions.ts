// Gathers the prose that `kubectl explain` shows from the doc comments of two pinned packages. The client is of
// Kubernetes 1.34 but says nothing of fields that hold objects; the models do, and keep line breaks.
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { DESCRIPTIONS_ASSET, type Descriptions } from "../worker/endpoints/openapi/asset-names.ts";
import { shortName, WIRE_FACTS } from "./wire-facts.ts";

const MODULES = fileURLToPath(new URL("../node_modules", import.meta.url));
const MODELS = join(MODULES, "kubernetes-models");
const MACHINERY = "io.k8s.apimachinery.pkg.";

/** A doc comment, and the property that follows it, if that is not the type itself. */
const DOCUMENTED =
  /\/\*\*\n((?:[^\n]*\n)*?)\s*\*\/\n\s*(?:export (?:declare class|interface|type) |["']([^"']+)["']\??:)/g;

/** The client respells names that are no identifiers. */
function comparable(name: string): string {
  return name.replace(/[^a-z0-9]/gi, "").toLowerCase();
}

/** By comparable property name; the type's own comment is under the empty name. */
function readComments(candidates: readonly string[]): Map<string, string> {
  const file = candidates.find((path) => existsSync(path));
  const source = file ? readFileSync(file, "utf8").replace(/^\/\*\*\n \* Kubernetes\n.*?\*\//s, "") : "";
  const comments = [...source.matchAll(DOCUMENTED)].map(([, comment = "", property = ""]): [string, string] => [
    comparable(property),
    comment
      .replace(/^ *\* ?/gm, "")
      .replace(/^@deprecated.*$/m, "")
      .trim(),
  ]);
  return new Map(comments);
}

function clientComments(name: string): Map<string, string> {
  const [group = "", version = "", kind = ""] = name.split(".").slice(-3);
  const plain = `${version.toUpperCase()}${kind}.d.ts`;
  const files = [group.charAt(0).toUpperCase() + group.slice(1) + plain, plain];
  return readComments(files.map((file) => join(MODULES, "kubernetes-client-1.34/dist/gen/models", file)));
}

function modelComments(name: string, groups: readonly string[]): Map<string, string> {
  if (name.startsWith(MACHINERY)) {
    const file = `${name.slice(MACHINERY.length).replaceAll(".", "/")}.d.ts`;
    return readComments([join(MODULES, "@kubernetes-models/apimachinery", file)]);
  }
  const [label, version = "", kind] = name.split(".").slice(-3);
  const group = label === "core" ? "" : groups.find((folder) => folder.split(".")[0] === label);
  return readComments(group === undefined ? [] : [join(MODELS, group, version, `${kind}.d.ts`)]);
}

function choose(fromClient: string | undefined, fromModels: string | undefined): string | undefined {
  const client = fromClient?.replace(/\\(["'\\])/g, "$1");
  const models = fromModels?.replace(/\\([*/])/g, "$1");
  return !client || client.replace(/\s/g, "") === models?.replace(/\s/g, "") ? models : client;
}

function fieldNames(name: string): string[] {
  const fields = WIRE_FACTS[name]?.fields ?? [];
  return fields.flatMap(({ json, inline, type }) => (inline ? fieldNames(type) : (json ?? [])));
}

export function writeDescriptions(assetsDir: string): void {
  const groups = readdirSync(MODELS);
  const descriptions: Descriptions = {};
  for (const name of Object.keys(WIRE_FACTS)) {
    const client = clientComments(name);
    const models = modelComments(name, groups);
    descriptions[shortName(name)] = Object.fromEntries(
      ["", ...fieldNames(name)].map((key) => [key, choose(client.get(comparable(key)), models.get(comparable(key)))]),
    );
  }
  const file = join(assetsDir, DESCRIPTIONS_ASSET);
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, JSON.stringify(descriptions));
}
