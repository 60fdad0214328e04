// The parents for which a WebhookController's hook is failing.

import type { VNode } from "preact";
import type { KubeObject } from "../../../machinery/object.ts";
import type { SyncFailure, WebhookControllerStatus } from "../../../machinery/webhook-controller.ts";
import { formatCount } from "../../model/cells.ts";
import { Empty } from "../../ui/states.tsx";
import { Age } from "../../ui/time.tsx";

const parentOf = ({ tenant, namespace, name }: SyncFailure): string =>
  [tenant, namespace, name].filter(Boolean).join("/");

export function Failures({ object }: { object: KubeObject }): VNode {
  const { failing = 0, failures = [] } = (object.status ?? {}) as WebhookControllerStatus;
  if (!failures.length) return <Empty title="No failures">The hook's last answer for every parent was applied.</Empty>;
  return (
    <div class="scroller padded">
      <ol class="events card" aria-label="Failures">
        {failures.map((failure) => (
          <li key={parentOf(failure)}>
            <span class="status bad">{failure.reason}</span>
            <p>{failure.message}</p>
            <span class="faint">
              {parentOf(failure)} · {failure.attempts} attempts
            </span>
            <Age time={failure.since} suffix=" ago" />
          </li>
        ))}
      </ol>
      {failing > failures.length && (
        <p class="hint">
          These are {failures.length} of {formatCount(failing)} failing parents.
        </p>
      )}
    </div>
  );
}
