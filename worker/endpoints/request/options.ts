import { builtinType } from "../../../apis/types.ts";
import {
  disallowed,
  type FieldErrors,
  invalid,
  notSupported,
  oneOf,
  required,
} from "../../../machinery/field-errors.ts";
import type { DeleteOptions } from "../../../machinery/generated/meta.v1.ts";
import { MAX_MANAGER_LENGTH, validateManagerName } from "../../../machinery/ownership/index.ts";
import { assertValid, badRequest } from "../../../machinery/status.ts";
import type { WriteOptions } from "../../registry/target.ts";
import type { ApiCall } from "./call.ts";
import { decodeBody } from "./decode.ts";
import { isSet } from "./info.ts";
import type { FieldValidation } from "./strictness.ts";

export type RequestOptions = WriteOptions & { readonly fieldValidation: FieldValidation; readonly isForced: boolean };

const deleteOptionsType = builtinType<DeleteOptions>("v1", "DeleteOptions");

export function assertValidOptions(kind: string, errors: FieldErrors): void {
  assertValid({ group: "meta.k8s.io", kind }, "", errors);
}

export function integerParameter(query: URLSearchParams, name: string): number | undefined {
  const text = query.get(name);
  if (text === null) return undefined;
  if (!/^[-+]?\d{1,19}$/.test(text)) throw badRequest(`${name} must be a whole number, not ${JSON.stringify(text)}`);
  return Number(text);
}

function validateDryRun(dryRun: string[] = []): FieldErrors {
  return dryRun.every((value) => value === "All") ? [] : [notSupported("dryRun", dryRun, ["All"])];
}

/** A client that names no manager is known by the first word of its User-Agent. */
function managerOf(request: Request): string {
  return (request.headers.get("user-agent")?.split("/", 1)[0] ?? "")
    .replace(/\p{C}/gu, "")
    .slice(0, MAX_MANAGER_LENGTH);
}

export function writeOptions(
  { info, request }: ApiCall,
  kind: "CreateOptions" | "UpdateOptions" | "PatchOptions",
  isApply = false,
): RequestOptions {
  const query = info.url.searchParams;
  const dryRun = query.getAll("dryRun");
  const fieldManager = query.get("fieldManager") || undefined;
  const fieldValidation = query.get("fieldValidation") || undefined;
  if (query.size > 0 || isApply) {
    assertValidOptions(kind, [
      ...(isApply && !fieldManager ? [required("fieldManager", "is required for apply patch")] : []),
      ...(kind === "PatchOptions" && !isApply && query.has("force")
        ? [disallowed("force", "may not be specified for non-apply patch")]
        : []),
      ...validateManagerName(fieldManager ?? "", "fieldManager"),
      ...validateDryRun(dryRun),
      ...oneOf(fieldValidation, ["", "Ignore", "Strict", "Warn"], "fieldValidation"),
    ]);
  }
  return {
    isDryRun: dryRun.length > 0,
    isForced: isSet(query.get("force")),
    manager: fieldManager ?? managerOf(request),
    fieldValidation: (fieldValidation ?? "Warn") as FieldValidation,
    shown: { dryRun: dryRun.length ? dryRun : undefined, fieldManager, fieldValidation },
  };
}

export function validateDeleteOptions({ propagationPolicy, orphanDependents, dryRun }: DeleteOptions): FieldErrors {
  const isBoth = propagationPolicy !== undefined && orphanDependents !== undefined;
  return [
    ...(isBoth
      ? [invalid("propagationPolicy", propagationPolicy, "orphanDependents and deletionPropagation cannot be both set")]
      : []),
    ...oneOf(propagationPolicy, ["Foreground", "Background", "Orphan"], "propagationPolicy"),
    ...validateDryRun(dryRun),
  ];
}

function deleteOptionsIn(query: URLSearchParams): DeleteOptions {
  const [uid, resourceVersion] = [query.get("uid") ?? undefined, query.get("resourceVersion") ?? undefined];
  return {
    gracePeriodSeconds: integerParameter(query, "gracePeriodSeconds"),
    propagationPolicy: query.get("propagationPolicy") ?? undefined,
    orphanDependents: query.has("orphanDependents") ? isSet(query.get("orphanDependents")) : undefined,
    dryRun: query.has("dryRun") ? query.getAll("dryRun") : undefined,
    preconditions: uid || resourceVersion ? { uid, resourceVersion } : undefined,
  };
}

/** From the body if there is one, and else from the query. */
export async function deleteOptions(call: ApiCall): Promise<DeleteOptions> {
  const hasBody = (await call.body.bytes()).length > 0;
  const options = hasBody
    ? deleteOptionsType.conform(await decodeBody(call, deleteOptionsType))
    : deleteOptionsIn(call.info.url.searchParams);
  if (options.kind && options.kind !== "DeleteOptions")
    throw badRequest(`the body must be DeleteOptions, not ${options.kind}`);
  assertValidOptions("DeleteOptions", validateDeleteOptions(options));
  // On a collection, the query's resourceVersion belongs to the list.
  return hasBody || call.info.name ? options : { ...options, preconditions: undefined };
}
