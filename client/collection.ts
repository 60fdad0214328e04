import type { LabelSelector, ListMeta, ObjectMeta, Table, TableRow } from "../machinery/generated/meta.v1.ts";
import { valueAt } from "../machinery/json.ts";
import { printLabelSelector } from "../machinery/selectors/selector.ts";
import { StatusError } from "../machinery/status.ts";
import type { Query } from "./transport.ts";

export type Selection = { labelSelector?: string | LabelSelector; fieldSelector?: string };

export type ListOptions = Selection & {
  limit?: number;
  continue?: string;
  resourceVersion?: string;
  resourceVersionMatch?: "Exact" | "NotOlderThan";
  signal?: AbortSignal;
};

export type TableOptions = { includeObject?: "None" | "Metadata" | "Object" };
export type List<T> = { metadata: ListMeta; items: T[] };

/** A row of a Table, with its object's metadata at hand. */
export type Row = TableRow & { metadata: ObjectMeta };

export function rowsOf({ kind, rows }: Table): Row[] {
  if (kind !== "Table") throw new StatusError(406, "NotAcceptable", `asked for a Table, but the server sent a ${kind}`);
  return (rows ?? []).map((row) => ({ ...row, metadata: (valueAt(row.object, ["metadata"]) ?? {}) as ObjectMeta }));
}

export function acceptAs(kind: string): string {
  return `application/json;as=${kind};g=meta.k8s.io;v=v1`;
}

export function selectionQuery({ labelSelector, fieldSelector }: Selection): Query {
  const labels = typeof labelSelector === "object" ? printLabelSelector(labelSelector) : labelSelector;
  return { labelSelector: labels || undefined, fieldSelector: fieldSelector || undefined };
}

export function listQuery(options: ListOptions): Query {
  const { limit, resourceVersion, resourceVersionMatch } = options;
  // The token of a later page holds the revision, and the server refuses a second one.
  const position = options.continue ? { continue: options.continue } : { resourceVersion, resourceVersionMatch };
  return { ...selectionQuery(options), limit, ...position };
}

const PAGE_SIZE = 500;

/** Follows `continue` tokens. Every page shows the revision of the first. */
export async function* paged<Page extends { metadata: ListMeta }>(
  read: (options: ListOptions) => Promise<Page>,
  options: ListOptions,
): AsyncGenerator<Page> {
  let token = options.continue;
  do {
    const page = await read({ ...options, limit: options.limit ?? PAGE_SIZE, continue: token });
    yield page;
    token = page.metadata.continue;
  } while (token);
}
