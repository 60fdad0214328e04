import type { Schema } from "../../machinery/schema/schema.ts";

const MAX_OWNED_RESOURCES = 32;

const text = (description: string): Schema => ({ type: "string", description });
const count = (description: string): Schema => ({ type: "integer", description });

function rule(description: string): Schema {
  return {
    description,
    type: "object",
    required: ["apiVersion", "resource"],
    properties: {
      apiVersion: text("The group and version, such as example.com/v1."),
      resource: text("The plural name in lower case, such as widgets."),
    },
  };
}

const clientConfig: Schema = {
  description: "Where the hook is: either url or service.",
  type: "object",
  properties: {
    url: text("An https URL."),
    caBundle: { ...text("The authorities that may sign the hook's certificate: PEM in base64."), format: "byte" },
    service: {
      description: "A service that the operator has given an address or a service binding, or an ExternalName Service.",
      type: "object",
      required: ["namespace", "name"],
      properties: {
        namespace: text("The service's namespace."),
        name: text("The service's name."),
        path: text("The path to call."),
        port: count("The service's port. The default is 443."),
      },
    },
  },
};

const spec: Schema = {
  description: "Which objects the hook looks after, and where it is.",
  type: "object",
  required: ["for", "clientConfig"],
  properties: {
    for: rule("The resource of the parents. Only its version can change."),
    owns: {
      description: "The resources of the children.",
      type: "array",
      maxItems: MAX_OWNED_RESOURCES,
      items: rule("A resource of which the hook may ask for objects."),
    },
    clientConfig,
    export: text("An APIExport of this tenant. The controller then works in each of its consumers. Immutable."),
    finalizer: {
      type: "boolean",
      description: "Keeps a deleted parent until the hook, called with finalizing, answers finalized.",
    },
    timeoutSeconds: { ...count("How long the hook may take to answer."), minimum: 1, maximum: 30, default: 10 },
  },
};

const status: Schema = {
  description: "Kept by the server.",
  type: "object",
  properties: {
    observedGeneration: count("The generation that this status describes."),
    conditions: {
      description: "Ready is true while all resources are served and no parent is failing.",
      type: "array",
      items: {
        type: "object",
        properties: {
          type: text("Ready."),
          status: text("True or False."),
          reason: text("The cause, in one word."),
          message: text("The cause, in a sentence."),
          lastTransitionTime: text("When the status last changed."),
        },
      },
    },
    failing: count("How many parents are waiting for another attempt."),
    failures: {
      description: "Some of those parents.",
      type: "array",
      items: {
        type: "object",
        properties: {
          tenant: text("The parent's tenant."),
          namespace: text("The parent's namespace."),
          name: text("The parent's name."),
          reason: text("The cause, in one word."),
          message: text("The cause, in a sentence."),
          attempts: count("How many attempts in a row have failed."),
          since: text("When the first of them failed."),
          retryAt: text("When the next is due."),
        },
      },
    },
  },
};

export const WEBHOOK_CONTROLLER_SCHEMA: Schema = {
  description: "A controller that is a function behind a URL. The server calls it whenever one of its objects changes.",
  type: "object",
  required: ["spec"],
  properties: { spec, status },
};
