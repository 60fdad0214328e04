import { type Column, column, nameColumn, since } from "../../machinery/columns.ts";
import { type FieldErrors, invalid, matches, required } from "../../machinery/field-errors.ts";
import { pathSegment, qualifiedName } from "../../machinery/names.ts";
import { byteLength } from "../../machinery/text.ts";
import { defineResource } from "../define.ts";
import { eventConversion } from "../events/conversion.ts";
import type { Event } from "../generated/core.v1.ts";
import { WIDE } from "../shared/columns.ts";

export const REFERENCE_FIELDS = [
  "kind",
  "namespace",
  "name",
  "uid",
  "apiVersion",
  "resourceVersion",
  "fieldPath",
] as const;
const LONGEST = { reportingInstance: 128, action: 128, reason: 128, message: 1024 };

function isInRightNamespace({ metadata: { namespace }, involvedObject, eventTime }: Event): boolean {
  if (involvedObject.namespace) return Boolean(eventTime) || involvedObject.namespace === namespace;
  return namespace === "default" || (Boolean(eventTime) && namespace === "kube-system");
}

/** The rules of both groups. An Event with an `eventTime` comes from a newer client, and is held to more. */
export function* validateEvent(event: Event, controllerField: string): FieldErrors {
  if (!isInRightNamespace(event))
    yield invalid("involvedObject.namespace", event.involvedObject.namespace ?? "", "does not match event.namespace");
  if (!event.eventTime) return;
  if (!event.reportingComponent) yield required(controllerField);
  yield* matches(event.reportingComponent ?? "", qualifiedName, controllerField);
  for (const field of ["reportingInstance", "action", "reason", "message"] as const) {
    if (!event[field] && field !== "message") yield required(field);
    if (byteLength(event[field] ?? "") > LONGEST[field])
      yield invalid(field, "", `can have at most ${LONGEST[field]} characters`);
  }
}

function firstSeen({ firstTimestamp, eventTime }: Event): string | null | undefined {
  return firstTimestamp ?? eventTime;
}

function lastSeen(event: Event): string | null | undefined {
  return event.series ? event.series.lastObservedTime : (event.lastTimestamp ?? firstSeen(event));
}

function componentOf({ source, reportingComponent }: Event): string {
  return source.component || reportingComponent || "";
}

function describeSource(event: Event): string {
  const instance = event.source.host || event.reportingInstance;
  return instance ? `${componentOf(event)}, ${instance}` : componentOf(event);
}

export const eventColumns: readonly Column<Event>[] = [
  column("Last Seen", (event, now) => since(lastSeen(event), now)),
  column("Type", ({ type = "" }) => type),
  column("Reason", ({ reason = "" }) => reason),
  column("Object", ({ involvedObject: { kind = "", name } }) => kind.toLowerCase() + (name ? `/${name}` : "")),
  column("Subobject", ({ involvedObject }) => involvedObject.fieldPath ?? "", WIDE),
  column("Source", describeSource, WIDE),
  column("Message", ({ message = "" }) => message.trim()),
  column("First Seen", (event, now) => since(firstSeen(event), now), WIDE),
  column("Count", ({ series, count }) => (series ? (series.count ?? 0) : count || 1), WIDE),
  { ...nameColumn, ...WIDE },
];

export const events = defineResource<Event>({
  group: "",
  kind: "Event",
  names: { plural: "events", short: ["ev"] },
  scope: "Namespaced",
  nameRule: pathSegment,
  createsOnUpdate: true,
  propagation: "Unsupported",
  conversion: eventConversion,

  validate: (event) => validateEvent(event, "reportingComponent"),

  fields: {
    ...Object.fromEntries(
      REFERENCE_FIELDS.map((key) => [
        `involvedObject.${key}`,
        ({ involvedObject }: Event) => involvedObject[key] ?? "",
      ]),
    ),
    reason: ({ reason = "" }) => reason,
    reportingComponent: ({ reportingComponent }) => reportingComponent,
    source: componentOf,
    type: ({ type = "" }) => type,
  },
  columns: eventColumns,
});
