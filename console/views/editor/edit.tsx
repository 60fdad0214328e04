import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { KubeObject, ResourceClient } from "../../../client/index.ts";
import { readableYaml } from "../../../machinery/object-diff.ts";
import { draftKey, readDraft } from "../../state/drafts.ts";
import { Empty, Notice } from "../../ui/states.tsx";
import { Concealed } from "../object/secrets.tsx";
import { Editor } from "./editor.tsx";

type Props = { objects: ResourceClient<KubeObject>; object: KubeObject | undefined; onClose(): void };

/** The text starts from the object as it was on opening, and outlives the object. */
export function EditObject({ objects, object, onClose }: Props): VNode {
  const [start] = useState(() => (object ? { text: readableYaml(object), base: object } : readDraft(draftKey())));
  if (!start) return <Empty title="There is nothing to edit">This object does not exist.</Empty>;
  return (
    <Concealed type={objects.ref}>
      {!object && <Notice tone="bad">This object has been deleted. Copy your text if you still need it.</Notice>}
      <Editor
        resource={objects.ref}
        namespace={objects.namespace ?? ""}
        start={start}
        onSaved={onClose}
        onCancel={onClose}
      />
    </Concealed>
  );
}
