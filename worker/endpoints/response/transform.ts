// The kinds that `Accept` can ask for in place of an object's own.

import { builtinType } from "../../../apis/types.ts";
import type { Clock } from "../../../machinery/clock.ts";
import { type Column, createdAt, nameColumn } from "../../../machinery/columns.ts";
import type { JsonObject } from "../../../machinery/json.ts";
import type { KubeObject } from "../../../machinery/object.ts";
import type { Shape } from "../../../machinery/shape.ts";
import { badRequest } from "../../../machinery/status.ts";
import type { ApiCall } from "../request/call.ts";
import type { Format } from "../request/media.ts";

export const partialType = builtinType("meta.k8s.io/v1", "PartialObjectMetadata");

export function metaVersion({ version }: Format): string {
  return `meta.k8s.io/${version}`;
}

export function partialOf({ metadata }: KubeObject, format: Format): KubeObject {
  return { kind: "PartialObjectMetadata", apiVersion: metaVersion(format), metadata };
}

/** Prints objects of one kind as rows of a Table. */
export class Tabulator {
  readonly #columns: readonly Column[];
  readonly #format: Format;
  readonly #included: string;
  readonly #now: Clock;

  constructor({ columns = [createdAt] }: Shape, format: Format, { info, now }: ApiCall) {
    this.#now = now;
    this.#columns = columns.some((column) => column.format === "name" || column.cell === nameColumn.cell)
      ? columns
      : [nameColumn, ...columns];
    this.#format = format;
    this.#included = info.url.searchParams.get("includeObject") || "Metadata";
    if (!["None", "Metadata", "Object"].includes(this.#included)) {
      throw badRequest(`includeObject must be Metadata, Object, None, or empty, not ${JSON.stringify(this.#included)}`);
    }
  }

  get definitions(): JsonObject[] {
    return this.#columns.map(({ name, type, format, description, priority }) => ({
      name,
      type,
      format,
      description,
      priority,
    }));
  }

  row(object: KubeObject): JsonObject {
    const now = this.#now();
    // The row that ends a watch's first events is there for its metadata.
    const isBare = this.#included === "None" && object.metadata.name !== undefined;
    const included = this.#included === "Object" ? object : isBare ? null : partialOf(object, this.#format);
    return { cells: this.#columns.map((column) => column.cell(object, now)), object: included };
  }

  /** A Table of one object; of none, for a bookmark. A watch sends the columns only once. */
  table(resourceVersion: string | undefined, objects: readonly KubeObject[], hasColumns: boolean): KubeObject {
    return {
      kind: "Table",
      apiVersion: metaVersion(this.#format),
      metadata: { resourceVersion },
      columnDefinitions: hasColumns ? this.definitions : null,
      rows: objects.map((object) => this.row(object)),
    };
  }
}
