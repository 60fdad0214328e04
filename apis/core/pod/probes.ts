import { type FieldErrors, invalid, nonNegative } from "../../../machinery/field-errors.ts";
import type { Int64 } from "../../../machinery/json.ts";
import type { Container, HTTPGetAction, LifecycleHandler, Probe } from "../../generated/core.v1.ts";
import { positive } from "../../shared/checks.ts";
import {
  all,
  among,
  eachBlamingList,
  holds,
  needs,
  type Rule,
  type RulesByKey,
  shape,
  union,
} from "../../shared/combinators.ts";
import { portNumber, portNumberOrName } from "../../shared/ports.ts";

const headerName = holds<string>(
  (name) => /^[-A-Za-z0-9]+$/.test(name),
  "a valid HTTP header must consist of alphanumeric characters or '-' (e.g. 'X-Header-Name')",
);

const ACTIONS: RulesByKey<Probe & LifecycleHandler> = {
  exec: needs("command"),
  httpGet: shape<HTTPGetAction>({
    port: portNumberOrName,
    scheme: among("HTTP", "HTTPS"),
    httpHeaders: eachBlamingList(({ name }, field) => headerName(name, field)),
  }),
  tcpSocket: shape({ port: portNumberOrName }),
};

const probe = shape<Probe>(
  {
    initialDelaySeconds: nonNegative,
    timeoutSeconds: nonNegative,
    periodSeconds: nonNegative,
    successThreshold: nonNegative,
    failureThreshold: nonNegative,
    terminationGracePeriodSeconds: positive,
  },
  union("handler", { ...ACTIONS, grpc: shape({ port: portNumber }) }),
);

const restartingProbe = all(probe, shape({ successThreshold: holds((count) => count === 1, "must be 1") }));

export const probes: Rule<Container> = shape({
  livenessProbe: restartingProbe,
  startupProbe: restartingProbe,
  readinessProbe: all(
    probe,
    shape({ terminationGracePeriodSeconds: holds(() => false, "must not be set for readinessProbes") }),
  ),
});

export function* validateLifecycle({ lifecycle }: Container, gracePeriod: Int64, field: string): FieldErrors {
  if (!lifecycle) return;
  const detail = `must be non-negative and less than terminationGracePeriodSeconds (${gracePeriod})`;
  const hook = union<LifecycleHandler>("handler", {
    ...ACTIONS,
    sleep: ({ seconds }, at) => (seconds < 0 || seconds > gracePeriod ? [invalid(at, seconds, detail)] : []),
  });
  yield* shape<typeof lifecycle>({ postStart: hook, preStop: hook })(lifecycle, `${field}.lifecycle`);
}
