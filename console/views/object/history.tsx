import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import { hasReason, type KubeObject, type ObjectRevision, type ResourceClient } from "../../../client/index.ts";
import {
  diffObjects,
  isBaseline,
  managerOf,
  readableYaml,
  type Step,
  stepsOf,
} from "../../../machinery/object-diff.ts";
import { useLoaded } from "../../state/requests.ts";
import { Diff, Yaml } from "../../ui/code.tsx";
import { Empty, Pending } from "../../ui/states.tsx";
import { Age } from "../../ui/time.tsx";
import { Concealed } from "./secrets.tsx";

const REVISIONS_AT_ONCE = 20;
const CHANGES = { ADDED: ["Created", "good"], MODIFIED: ["Updated", "info"], DELETED: ["Deleted", "bad"] };

function Change({ step }: { step: Step }): VNode {
  return useMemo(() => {
    if (isBaseline(step))
      return (
        <>
          <p class="hint">Earlier revisions are no longer kept.</p>
          {step.object && <Yaml text={readableYaml(step.object).trimEnd()} />}
        </>
      );
    const hunks = diffObjects(step.before, step.object);
    return hunks.length ? <Diff hunks={hunks} /> : <p class="hint">Only field ownership changed.</p>;
  }, [step.resourceVersion]);
}

/** Whole objects start folded, unless there is nothing newer to see. */
function Revision({ step, isNewest }: { step: Step; isNewest: boolean }): VNode {
  const [isOpen, setIsOpen] = useState(isNewest || Boolean(step.before && step.object));
  const [label, tone] = CHANGES[step.type];
  const manager = managerOf(step);
  return (
    <details class="card" open={isOpen} onToggle={({ currentTarget }) => setIsOpen(currentTarget.open)}>
      <summary>
        <span class={`tag ${tone}`}>{label}</span>
        <strong>Revision {step.resourceVersion}</strong>
        {step.user && <span>by {step.user}</span>}
        {manager && (
          <span class="faint">
            {step.user ? "through" : "by"} {manager}
          </span>
        )}
        <Age time={step.time} suffix=" ago" />
      </summary>
      {isOpen && <Change step={step} />}
    </details>
  );
}

type Props = { objects: ResourceClient<KubeObject>; name: string; resourceVersion: string | undefined };

export function History({ objects, name, resourceVersion }: Props): VNode {
  const [shown, setShown] = useState(REVISIONS_AT_ONCE);
  const history = useLoaded(
    async (signal) => {
      const revisions: ObjectRevision[] = [];
      // One more than is shown, to compare the last with.
      for await (const revision of objects.history(name, { signal })) if (revisions.push(revision) > shown) break;
      return stepsOf(revisions);
    },
    [resourceVersion, shown],
  );

  if (hasReason(history.error, "NotFound"))
    return <Empty title="No recent revisions">The log holds nothing under this name.</Empty>;
  if (!history.value) return <Pending {...history} />;
  return (
    <Concealed type={objects.ref}>
      <section class="scroller padded revisions" aria-label="Revisions">
        {history.value.slice(0, shown).map((step, i) => (
          <Revision key={step.resourceVersion} step={step} isNewest={i === 0} />
        ))}
        {history.value.length > shown && (
          <button type="button" onClick={() => setShown(shown + REVISIONS_AT_ONCE)}>
            Show older
          </button>
        )}
      </section>
    </Concealed>
  );
}
