import type { Declarations } from "../environment.ts";
import { fail } from "../errors.ts";
import { method, type Overload } from "../overloads.ts";
import type { Bindings } from "../steps.ts";
import { BOOL, STRING } from "../types.ts";
import { type Boxed, defineKind, type Kind } from "../values.ts";

/** What an expression asks: about a `path`, or else about a resource. Selectors are unparsed. */
export interface AccessQuestion {
  readonly verb: string;
  /** Who would act, if not the author of the request. */
  readonly serviceAccount?: { readonly namespace: string; readonly name: string };
  readonly path?: string;
  readonly group?: string;
  readonly resource?: string;
  readonly subresource?: string;
  readonly namespace?: string;
  readonly name?: string;
  readonly fieldSelector?: string;
  readonly labelSelector?: string;
}

type Decision = { readonly allowed: boolean; readonly reason?: string; readonly error?: string };
export type Authorize = (question: AccessQuestion) => Decision;

type Subject = Omit<AccessQuestion, "verb">;
type Draft = { readonly authorize: Authorize; readonly subject: Subject };

const AUTHORIZER = defineKind<Draft>("kubernetes.authorization.Authorizer");
const PATH_CHECK = defineKind<Draft>("kubernetes.authorization.PathCheck");
const GROUP_CHECK = defineKind<Draft>("kubernetes.authorization.GroupCheck");
const RESOURCE_CHECK = defineKind<Draft>("kubernetes.authorization.ResourceCheck");
const DECISION = defineKind<Decision>("kubernetes.authorization.Decision");

/** Lets one expression make two checks, and no more. */
const CHECK_COST = 350_000;

function narrowed({ value }: Boxed<Draft>, change: Subject): Draft {
  return { ...value, subject: { ...value.subject, ...change } };
}

function setter(name: keyof Subject, from: Kind<Draft>, to: Kind<Draft>): Overload {
  return method(name, [from, STRING], to, (draft, text) => {
    if ((name === "path" || name === "resource") && !text.trim()) fail(`${name} must not be empty`);
    return to.of(narrowed(draft, { [name]: text }));
  });
}

function authorizerFunctions(): Overload[] {
  const details = ["subresource", "namespace", "name", "fieldSelector", "labelSelector"] as const;
  return [
    method("serviceAccount", [AUTHORIZER, STRING, STRING], AUTHORIZER, (draft, namespace, name) =>
      AUTHORIZER.of(narrowed(draft, { serviceAccount: { namespace, name } })),
    ),
    setter("path", AUTHORIZER, PATH_CHECK),
    setter("group", AUTHORIZER, GROUP_CHECK),
    setter("resource", GROUP_CHECK, RESOURCE_CHECK),
    ...details.map((name) => setter(name, RESOURCE_CHECK, RESOURCE_CHECK)),
    ...[PATH_CHECK, RESOURCE_CHECK].map((kind) =>
      method(
        "check",
        [kind, STRING],
        DECISION,
        ({ value }, verb) => DECISION.of(value.authorize({ ...value.subject, verb })),
        {
          cost: () => CHECK_COST,
        },
      ),
    ),
    method("allowed", [DECISION], BOOL, ({ value }) => value.allowed),
    method("reason", [DECISION], STRING, ({ value }) => value.reason ?? ""),
    method("errored", [DECISION], BOOL, ({ value }) => value.error !== undefined),
    method("error", [DECISION], STRING, ({ value }) => value.error ?? ""),
  ];
}

/** Declares `authorizer`, `authorizer.requestResource` and their methods. */
export function authorizerDeclarations(): Required<Omit<Declarations, "objectNamed">> {
  return {
    variables: { authorizer: AUTHORIZER, "authorizer.requestResource": RESOURCE_CHECK },
    functions: authorizerFunctions(),
  };
}

/** `requested` is the resource that the request being admitted is about. */
export function authorizerBindings(authorize: Authorize, requested: Subject): Bindings {
  return {
    authorizer: AUTHORIZER.of({ authorize, subject: {} }),
    "authorizer.requestResource": RESOURCE_CHECK.of({ authorize, subject: requested }),
  };
}
