import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { DiscoveredResource, ObjectMeta } from "../../../client/index.ts";
import { loadFamily, type Relative } from "../../model/family.ts";
import { useLoaded } from "../../state/requests.ts";
import { objectLink } from "../../state/route.ts";
import { useTenant } from "../../state/tenant.ts";
import { Pending } from "../../ui/states.tsx";
import { Age } from "../../ui/time.tsx";

const BRANCHES_AT_ONCE = 50;

function Node({
  relative: { kind, resource, metadata, note },
  uid,
}: {
  relative: Relative;
  uid: string | undefined;
}): VNode {
  const link = resource && !note ? objectLink(resource, metadata, "relations") : undefined;
  return (
    <a class="node" href={link} aria-current={metadata.uid === uid && "page"}>
      <span class="faint">{kind}</span>
      <strong>{metadata.name}</strong>
      {(note || metadata.deletionTimestamp) && <span class="tag busy">{note ?? "Terminating"}</span>}
      <Age time={metadata.creationTimestamp} />
    </a>
  );
}

function Branches({ relatives, uid }: { relatives: readonly Relative[]; uid: string | undefined }): VNode {
  const [shown, setShown] = useState(BRANCHES_AT_ONCE);
  return (
    <ul>
      {relatives.slice(0, shown).map((relative, i) => (
        <li key={i}>
          <Node relative={relative} uid={uid} />
          {relative.children.length > 0 && <Branches relatives={relative.children} uid={uid} />}
        </li>
      ))}
      {relatives.length > shown && (
        <li>
          <button type="button" onClick={() => setShown(shown * 4)}>
            {relatives.length - shown} more
          </button>
        </li>
      )}
    </ul>
  );
}

export function Relations({ resource, metadata }: { resource: DiscoveredResource; metadata: ObjectMeta }): VNode {
  const tenant = useTenant();
  const family = useLoaded(
    (signal) => loadFamily({ ...tenant, signal }, resource, metadata),
    [metadata.uid, metadata.generation],
  );
  if (!family.value) return <Pending {...family} />;
  const { roots, unsearched } = family.value;
  return (
    <div class="scroller padded">
      <button type="button" class="corner" aria-busy={family.isLoading} onClick={family.reload}>
        Refresh
      </button>
      <nav class="tree" aria-label="Owners and dependents">
        <Branches relatives={roots} uid={metadata.uid} />
      </nav>
      {!roots[0]?.children.length && <p class="hint">It has no owner, and no dependent was found.</p>}
      {unsearched.length > 0 && <p class="hint">Not searched in full for dependents: {unsearched.join(", ")}.</p>}
    </div>
  );
}
