import type { Verb } from "../../../machinery/resource.ts";
import { DELETING, DELETING_MANY, LISTING, PATCHING, type ParameterName, WRITING } from "./parameters.ts";
import type { Endpoint, Payload, Surface } from "./surface.ts";

/** One method on one path, in terms that suit both versions of OpenAPI. Schemas are given by name. */
export type Operation = {
  readonly path: string;
  readonly method: string;
  readonly id: string;
  readonly action: string;
  readonly description: string;
  readonly payload: Payload;
  readonly parameters: readonly ParameterName[];
  readonly body?: { readonly name: string; readonly isRequired: boolean };
  readonly codes: readonly number[];
  /** Absent where the answer is plain text. */
  readonly answer: string | undefined;
};

type Form = readonly [
  method: string,
  action: string,
  word: string,
  description: string,
  parameters: readonly ParameterName[],
  codes: readonly number[],
];

const FORMS: Readonly<Record<Verb, Form>> = {
  get: ["get", "get", "read", "read the specified", [], [200]],
  list: ["get", "list", "list", "list or watch objects of kind", LISTING, [200]],
  watch: ["get", "watch", "watch", "deprecated: list with 'watch' instead. Watch changes to", LISTING, [200]],
  create: ["post", "post", "create", "create a", WRITING, [200, 201, 202]],
  update: ["put", "put", "replace", "replace the specified", WRITING, [200, 201]],
  patch: ["patch", "patch", "patch", "partially update the specified", PATCHING, [200, 201]],
  delete: ["delete", "delete", "delete", "delete a", DELETING, [200, 202]],
  deletecollection: ["delete", "deletecollection", "delete", "delete collection of", DELETING_MANY, [200]],
};

function capitalized(word: string): string {
  return word.charAt(0).toUpperCase() + word.slice(1);
}

/** `rbacAuthorization_v1`. Generated clients make a class of each tag, and a method of each operation's id. */
export function tagOf({ group, version }: Surface): string {
  const [first, ...rest] = (group.replace(/\.k8s\.io$/, "") || "core").split(/[.-]/);
  return `${first}${rest.map(capitalized).join("")}_${version}`;
}

export function rootOf(apiVersion: string): string {
  return `${apiVersion.includes("/") ? "apis" : "api"}/${apiVersion}`;
}

export function* operationsOf(surface: Surface): Iterable<Operation> {
  for (const endpoint of surface.endpoints)
    for (const verb of endpoint.verbs) yield* operationsFor(surface, endpoint, verb);
}

function* operationsFor(surface: Surface, endpoint: Endpoint, verb: Verb): Iterable<Operation> {
  const { kind, plural, isNamespaced } = surface;
  const { subresource, payload } = endpoint;
  const [method, action, word, summary, parameters, codes] = FORMS[verb];
  const api = tagOf(surface).split("_").map(capitalized).join("");
  const root = `/${rootOf(surface.apiVersion)}${verb === "watch" ? "/watch" : ""}`;
  const collection = `${root}${isNamespaced ? "/namespaces/{namespace}" : ""}/${plural}`;
  const isOnCollection = !subresource && ["list", "create", "deletecollection"].includes(verb);
  const subject = `${isNamespaced ? "Namespaced" : ""}${kind}${capitalized(subresource)}`;

  const operation: Operation = {
    ...{ method, action, payload, parameters, codes },
    ...schemasOf(surface, endpoint, verb),
    path: isOnCollection ? collection : `${collection}/{name}${subresource && `/${subresource}`}`,
    id: `${word}${api}${verb === "deletecollection" ? "Collection" : ""}${subject}`,
    description: `${summary} ${kind}${subresource && `'s ${subresource}`}`,
  };

  if (endpoint.isConnection) {
    const id = `connect${api}${capitalized(method)}${subject}`;
    const description = `connect ${method.toUpperCase()} requests to ${subresource} of ${kind}`;
    yield { ...operation, id, description, action: "connect", parameters: [], codes: [200] };
  } else if (verb === "watch") {
    if (!surface.isBuiltin) return;
    const many = { ...operation, action: "watchlist" };
    yield operation;
    yield { ...many, path: collection, id: `${operation.id}List` };
    if (isNamespaced) yield { ...many, path: `${root}/${plural}`, id: `watch${api}${kind}ListForAllNamespaces` };
  } else {
    yield operation;
    if (verb === "list" && isNamespaced)
      yield { ...operation, path: `${root}/${plural}`, id: `list${api}${kind}ForAllNamespaces` };
  }
}

function schemasOf({ names }: Surface, endpoint: Endpoint, verb: Verb): Pick<Operation, "body" | "answer"> {
  const { name } = endpoint.payload;
  if (endpoint.isConnection || endpoint.subresource === "log") return { answer: undefined };
  switch (verb) {
    case "get":
      return { answer: name };
    case "list":
      return { answer: names.list };
    case "watch":
      return { answer: names.watchEvent };
    case "create":
    case "update":
      return { body: { name, isRequired: true }, answer: name };
    case "patch":
      return { body: { name: names.patch, isRequired: true }, answer: name };
    default:
      return {
        body: { name: names.deleteOptions, isRequired: false },
        answer: verb === "delete" ? names.deleted : names.status,
      };
  }
}
