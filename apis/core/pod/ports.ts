import { duplicate, type FieldErrors, invalid } from "../../../machinery/field-errors.ts";
import type { Container, ContainerPort } from "../../generated/core.v1.ts";
import { all, among, distinct, each, filled, type Rule, shape, text } from "../../shared/combinators.ts";
import { PROTOCOLS, portName, portNumber } from "../../shared/ports.ts";

export const containerPorts: Rule<ContainerPort[]> = all<ContainerPort[]>(
  each(
    shape({
      name: text(portName),
      containerPort: filled(portNumber),
      hostPort: portNumber,
      protocol: among(...PROTOCOLS),
    }),
  ),
  distinct(({ name }) => (name && !portName(name).length ? name : undefined), ".name"),
);

/** Containers that run at the same time cannot share a port of the host. */
export function* validateHostPorts(containers: readonly Container[], field: string): FieldErrors {
  const taken = new Set<string>();
  for (const [i, { ports = [] }] of containers.entries()) {
    for (const [j, { protocol, hostIP = "", hostPort }] of ports.entries()) {
      if (!hostPort) continue;
      const address = `${hostIP}/${protocol}/${hostPort}`;
      if (taken.has(address)) yield duplicate(`${field}[${i}].ports[${j}].hostPort`, address);
      taken.add(address);
    }
  }
}

export function* validateHostNetworkPorts(containers: readonly Container[], field: string): FieldErrors {
  for (const [i, { ports = [] }] of containers.entries()) {
    for (const [j, { hostPort, containerPort }] of ports.entries()) {
      if (hostPort && hostPort !== containerPort) {
        yield invalid(
          `${field}[${i}].ports[${j}].hostPort`,
          hostPort,
          "must match `containerPort` when `hostNetwork` is true",
        );
      }
    }
  }
}
