import {
  type FieldError,
  type FieldErrors,
  invalid,
  matches,
  required,
  type TextRule,
} from "../../machinery/field-errors.ts";
import { dnsLabel, qualifiedName } from "../../machinery/names.ts";
import { requiredOneOf } from "./checks.ts";

type Port = { name?: string; port: number; protocol?: string; appProtocol?: string };

export const PROTOCOLS: readonly string[] = ["SCTP", "TCP", "UDP"];

export function portNumber(port: number, field: string): FieldError[] {
  return port >= 1 && port <= 65535 ? [] : [invalid(field, port, "must be between 1 and 65535, inclusive")];
}

export const portName: TextRule = (text) => [
  ...(text.length > 15 ? ["must be no more than 15 characters"] : []),
  ...(/^[-a-z0-9]+$/.test(text) ? [] : ["must contain only alpha-numeric characters (a-z, 0-9), and hyphens (-)"]),
  ...(/[a-z]/.test(text) ? [] : ["must contain at least one letter (a-z)"]),
  ...(text.includes("--") ? ["must not contain consecutive hyphens"] : []),
  ...(text.startsWith("-") || text.endsWith("-") ? ["must not begin or end with a hyphen"] : []),
];

export function portNumberOrName(port: number | string, field: string): FieldError[] {
  return typeof port === "number" ? portNumber(port, field) : matches(port, portName, field);
}

/** What a port of a Service and of its Endpoints have in common. `count` is how many ports it is among. */
export function* validatePort({ name, port, protocol, appProtocol }: Port, count: number, field: string): FieldErrors {
  if (!name && count > 1) yield required(`${field}.name`);
  yield* matches(name, dnsLabel, `${field}.name`);
  yield* portNumber(port, `${field}.port`);
  yield* requiredOneOf(protocol, PROTOCOLS, `${field}.protocol`);
  yield* matches(appProtocol, qualifiedName, `${field}.appProtocol`);
}

export function withProtocol<T extends { protocol?: string }>(port: T): T {
  return { ...port, protocol: port.protocol ?? "TCP" };
}
