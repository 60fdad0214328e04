import type { KubeObject } from "../../machinery/object.ts";
import type { Conversion } from "../../machinery/resource.ts";
import type { Event as CoreEvent } from "../generated/core.v1.ts";
import type { Event } from "../generated/events.v1.ts";

/** What the two groups call the same field. */
const NAMES = [
  ["involvedObject", "regarding"],
  ["message", "note"],
  ["source", "deprecatedSource"],
  ["firstTimestamp", "deprecatedFirstTimestamp"],
  ["lastTimestamp", "deprecatedLastTimestamp"],
  ["count", "deprecatedCount"],
  ["reportingComponent", "reportingController"],
] as const satisfies readonly (readonly [keyof CoreEvent, keyof Event])[];

function inVersion(event: KubeObject, apiVersion: string): KubeObject {
  const [from, to] = apiVersion === "v1" ? ([1, 0] as const) : ([0, 1] as const);
  const renamed = Object.entries(event).map(([key, value]) => [
    NAMES.find((pair) => pair[from] === key)?.[to] ?? key,
    value,
  ]);
  return { ...Object.fromEntries(renamed), apiVersion };
}

export function asCoreEvent(event: Event): CoreEvent {
  return inVersion(event, "v1") as CoreEvent;
}

export const eventConversion: Conversion = {
  home: { group: "", plural: "events" },
  storageApiVersion: "v1",
  convert: (events, apiVersion) =>
    events.map((event) => (event.apiVersion === apiVersion ? event : inVersion(event, apiVersion))),
};
