import { describeErrors, type FieldError, type FieldErrors } from "./field-errors.ts";
import type { Status, StatusDetails } from "./generated/meta.v1.ts";
import { qualified } from "./object.ts";

/** A refusal for the client. Clients branch on the code and the reason. */
export class StatusError extends Error {
  override readonly name = "StatusError";
  readonly code: number;
  readonly reason: string | undefined;
  readonly details: StatusDetails | undefined;

  constructor(code: number, reason: string | undefined, message: string, details?: StatusDetails) {
    super(message);
    this.code = code;
    this.reason = reason;
    this.details = details;
  }

  toStatus(): Status {
    const { message, reason, details, code } = this;
    return { kind: "Status", apiVersion: "v1", metadata: {}, status: "Failure", message, reason, details, code };
  }
}

export type GroupResource = { readonly group: string; readonly plural: string };
export type GroupKind = { readonly group: string; readonly kind: string };

/** Bounds the answer to an object with a fault in every item. */
const MAX_CAUSES = 1000;
/** And to one whose faults all lie under a very long key. */
const MAX_CAUSE_CHARACTERS = 1024 * 1024;

export function hasReason(error: unknown, reason: string): error is StatusError {
  return error instanceof StatusError && error.reason === reason;
}

/** For `.catch`, where an object that is already gone is as good as success. */
export function ignoreNotFound(error: unknown): undefined {
  if (!hasReason(error, "NotFound")) throw error;
}

export function detailsOf({ group, plural }: GroupResource, name: string): StatusDetails {
  return { name: name || undefined, group: group || undefined, kind: plural || undefined };
}

function subject({ group, plural }: GroupResource, name: string): string {
  return name ? `${qualified(plural, group)} ${JSON.stringify(name)}` : qualified(plural, group);
}

export function badRequest(message: string): StatusError {
  return new StatusError(400, "BadRequest", message);
}

export function unauthorized(): StatusError {
  return new StatusError(401, "Unauthorized", "Unauthorized");
}

export function forbidden(resource: GroupResource, name: string, why: string, causes?: FieldError[]): StatusError {
  const message = resource.plural ? `${subject(resource, name)} is forbidden: ${why}` : `forbidden: ${why}`;
  return new StatusError(403, "Forbidden", message, { ...detailsOf(resource, name), causes });
}

export function notFound(resource: GroupResource, name: string): StatusError {
  return new StatusError(404, "NotFound", `${subject(resource, name)} not found`, detailsOf(resource, name));
}

export function noSuchPath(): StatusError {
  return new StatusError(404, "NotFound", "the server could not find the requested resource", {});
}

export function methodNotAllowed(details: StatusDetails = {}): StatusError {
  return new StatusError(
    405,
    "MethodNotAllowed",
    "the server does not allow this method on the requested resource",
    details,
  );
}

export function notAcceptable(offered: readonly string[]): StatusError {
  return new StatusError(
    406,
    "NotAcceptable",
    `only the following media types are accepted: ${offered.join(", ")}`,
    {},
  );
}

export function alreadyExists(resource: GroupResource, name: string): StatusError {
  return new StatusError(409, "AlreadyExists", `${subject(resource, name)} already exists`, detailsOf(resource, name));
}

export function conflict(resource: GroupResource, name: string, why: string): StatusError {
  const message = `Operation cannot be fulfilled on ${subject(resource, name)}: ${why}`;
  return new StatusError(409, "Conflict", message, detailsOf(resource, name));
}

export function expired(message: string): StatusError {
  return new StatusError(410, "Expired", message);
}

export function tooLarge(why: string): StatusError {
  return new StatusError(413, "RequestEntityTooLarge", `Request entity too large: ${why}`);
}

export function unsupportedMediaType(accepted: readonly string[]): StatusError {
  const message = `the body of the request was in an unknown format - accepted media types include: ${accepted.join(", ")}`;
  return new StatusError(415, "UnsupportedMediaType", message);
}

export function invalidObject({ group, kind }: GroupKind, name: string, causes: FieldError[]): StatusError {
  const message = `${qualified(kind, group)} ${JSON.stringify(name)} is invalid: ${describeErrors(causes)}`;
  return new StatusError(422, "Invalid", message, { ...detailsOf({ group, plural: kind }, name), causes });
}

/** Throws a 422 if there are any errors. */
export function assertValid(kind: GroupKind, name: string, errors: FieldErrors): void {
  const causes: FieldError[] = [];
  let characters = 0;
  for (const error of errors) {
    characters += error.field.length + error.message.length;
    if (causes.push(error) === MAX_CAUSES || characters > MAX_CAUSE_CHARACTERS) break;
  }
  if (causes.length) throw invalidObject(kind, name, causes);
}

export function tooManyRequests(message: string, retryAfterSeconds: number): StatusError {
  return new StatusError(429, "TooManyRequests", message, { retryAfterSeconds });
}

export function internalError(why: string): StatusError {
  return new StatusError(500, "InternalError", `Internal error occurred: ${why}`, { causes: [{ message: why }] });
}

/** Kubernetes refuses some bad patches with a 500 that has no reason. */
export function unclassified(message: string): StatusError {
  return new StatusError(500, undefined, message);
}

export function unavailable(message: string): StatusError {
  return new StatusError(503, "ServiceUnavailable", message);
}

/** Nothing was done, and clients send the request again by themselves. */
export function tryLater(message: string, retryAfterSeconds = 1): StatusError {
  return new StatusError(503, "ServiceUnavailable", message, { retryAfterSeconds });
}

/** Whether the server or a store is only busy or away, and has said when to try again. */
export function isPassing(error: unknown): boolean {
  return error instanceof StatusError && Boolean(error.details?.retryAfterSeconds);
}

export function timedOut(message: string, details: StatusDetails = {}): StatusError {
  return new StatusError(504, "Timeout", `Timeout: ${message}`, details);
}
