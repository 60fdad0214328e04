import type { VNode } from "preact";
import { core, keyOf, type ObjectMeta } from "../../../client/index.ts";
import { toneOf } from "../../model/cells.ts";
import { useLive } from "../../state/live.ts";
import { useTenant } from "../../state/tenant.ts";
import { Empty, Pending } from "../../ui/states.tsx";
import { Age } from "../../ui/time.tsx";

const MAX_SHOWN = 200;

function lastSeen({ series, lastTimestamp, eventTime, metadata }: core.Event): string {
  return series?.lastObservedTime ?? lastTimestamp ?? eventTime ?? metadata.creationTimestamp ?? "";
}

function Entry({ event }: { event: core.Event }): VNode {
  const count = event.series?.count ?? event.count ?? 1;
  return (
    <li>
      <span class={`status ${toneOf(event.type ?? "")}`} title={event.type}>
        {event.reason}
      </span>
      <p>{event.message}</p>
      <span class="faint">
        {[count > 1 && `${count} times`, event.reportingComponent || event.source?.component]
          .filter(Boolean)
          .join(" · ")}
      </span>
      <Age time={lastSeen(event)} suffix=" ago" />
    </li>
  );
}

export function Events({ about: { uid, namespace } }: { about: ObjectMeta }): VNode {
  const { client } = useTenant();
  const fieldSelector = `involvedObject.uid=${uid}`;
  const { items, error } = useLive(
    (options) => client.resource(core.events, namespace).watch({ ...options, fieldSelector }),
    [client, uid],
  );
  if (!items) return <Pending error={error} />;
  if (!items.length)
    return <Empty title="No Events">Controllers have reported nothing about this object lately.</Empty>;
  const newest = items.toSorted((a, b) => lastSeen(b).localeCompare(lastSeen(a))).slice(0, MAX_SHOWN);
  return (
    <div class="scroller padded">
      <ol class="events card" aria-label="Events">
        {newest.map((event) => (
          <Entry key={keyOf(event)} event={event} />
        ))}
      </ol>
      {items.length > MAX_SHOWN && (
        <p class="hint">
          The newest {MAX_SHOWN} of {items.length} Events.
        </p>
      )}
    </div>
  );
}
