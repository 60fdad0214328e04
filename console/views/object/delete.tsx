import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { KubeObject, ResourceClient } from "../../../client/index.ts";
import { useAction } from "../../state/requests.ts";
import { listLink, navigate } from "../../state/route.ts";
import { Dialog } from "../../ui/dialog.tsx";
import { Refusal } from "../../ui/states.tsx";

/** Kinds that take much else with them. */
const CONTENTS: Readonly<Record<string, string>> = {
  Namespace: "Everything in the namespace is deleted too.",
  CustomResourceDefinition: "Every object of its kind is deleted too.",
  Tenant: "All of the tenant's data is erased.",
};

type Props = { objects: ResourceClient<KubeObject>; object: KubeObject; onClose(): void };

export function DeleteDialog({ objects, object, onClose }: Props): VNode {
  // The object that was on show when the dialog opened, and not a later one of its name.
  const [{ name, uid }] = useState(object.metadata);
  const [keepsDependents, setKeepsDependents] = useState(false);
  const { run, isBusy, error } = useAction();
  const { kind } = objects.ref;

  async function remove(): Promise<void> {
    await objects.delete(object, {
      preconditions: { uid },
      propagationPolicy: keepsDependents ? "Orphan" : "Background",
    });
    navigate(listLink(objects.ref));
  }
  return (
    <Dialog label={`Delete ${kind}`} onClose={onClose}>
      <h2>Delete this {kind}?</h2>
      <p>
        <strong>{name}</strong> will be deleted, which cannot be undone. {CONTENTS[kind]}
      </p>
      <label class="check">
        <input type="checkbox" checked={keepsDependents} onChange={() => setKeepsDependents(!keepsDependents)} />
        Keep the objects that it owns
      </label>
      <Refusal error={error} />
      <div class="actions">
        <button type="button" onClick={onClose}>
          Cancel
        </button>
        <button type="button" class="danger" aria-busy={isBusy} onClick={() => run(remove)}>
          Delete
        </button>
      </div>
    </Dialog>
  );
}
