import { type FieldErrors, matches, required } from "../../machinery/field-errors.ts";
import { dnsLabel, qualifiedName } from "../../machinery/names.ts";
import { PROTOCOLS, portNumber, requiredOneOf } from "./rules.ts";

type Port = { name?: string; port: number; protocol?: string; appProtocol?: string };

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
