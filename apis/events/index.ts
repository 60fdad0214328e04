import { type FieldErrors, immutable, invalid, required } from "../../machinery/field-errors.ts";
import { deepEqual } from "../../machinery/json.ts";
import type { Resource } from "../../machinery/resource.ts";
import { events as coreEvents, eventColumns, REFERENCE_FIELDS, validateEvent } from "../core/events.ts";
import { defineResource } from "../define.ts";
import type { Event as CoreEvent } from "../generated/core.v1.ts";
import type { Event } from "../generated/events.v1.ts";
import { asCoreEvent, eventConversion } from "./conversion.ts";

const FIXED = [
  "involvedObject",
  "reason",
  "message",
  "source",
  "firstTimestamp",
  "lastTimestamp",
  "count",
  "type",
  "eventTime",
  "action",
  "related",
  "reportingInstance",
] as const;

function* validateNew(event: CoreEvent): FieldErrors {
  if (!event.eventTime) yield required("eventTime");
  if (event.type !== "Normal" && event.type !== "Warning")
    yield invalid("type", "", `has invalid value: ${event.type ?? ""}`);
  for (const field of ["firstTimestamp", "lastTimestamp", "count"] as const)
    if (event[field]) yield invalid(field, "", "needs to be unset");
  if (event.source.component || event.source.host) yield invalid("source", "", "needs to be unset");
}

function* validateChange(next: CoreEvent, previous: CoreEvent): FieldErrors {
  for (const field of FIXED) yield* immutable(next[field], previous[field], field);
  yield* immutable(next.reportingComponent, previous.reportingComponent, "reportingController");
}

/** Kubernetes reports faults under the core group's field names. */
function* validate(event: Event, previous: Event | undefined): FieldErrors {
  const core = asCoreEvent(event);
  yield* validateEvent(core, "reportingController");
  yield* previous ? validateChange(core, asCoreEvent(previous)) : validateNew(core);
  if (!event.series || deepEqual(event.series, previous?.series)) return;
  if (event.series.count < 2) yield invalid("series.count", "", "should be at least 2");
  if (!event.series.lastObservedTime) yield required("series.lastObservedTime");
}

const events = defineResource<Event>({
  group: "events.k8s.io",
  kind: "Event",
  names: { plural: "events", short: ["ev"] },
  scope: "Namespaced",
  createsOnUpdate: true,
  propagation: "Unsupported",
  conversion: eventConversion,
  storedAs: coreEvents,

  validate,

  fieldAliases: {
    ...Object.fromEntries(REFERENCE_FIELDS.map((key) => [`regarding.${key}`, `involvedObject.${key}`])),
    reason: "reason",
    reportingController: "reportingComponent",
    type: "type",
  },
  columns: eventColumns.map((core) => ({ ...core, cell: (event, now) => core.cell(asCoreEvent(event), now) })),
});

export const resources: Resource[] = [events];
