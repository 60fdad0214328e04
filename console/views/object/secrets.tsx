import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import type { ApiObject } from "../../../client/index.ts";
import { Empty } from "../../ui/states.tsx";

/** Keeps a Secret's content off the screen until it is asked for. */
export function Concealed({
  type,
  children,
}: {
  type: Pick<ApiObject, "apiVersion" | "kind">;
  children: ComponentChildren;
}): VNode {
  const [isRevealed, setIsRevealed] = useState(false);
  if (isRevealed || type.apiVersion !== "v1" || type.kind !== "Secret") return <>{children}</>;
  const action = (
    <button type="button" onClick={() => setIsRevealed(true)}>
      Reveal
    </button>
  );
  return (
    <Empty icon="lock" title="This is a Secret" action={action}>
      Its content is hidden from whoever else sees your screen.
    </Empty>
  );
}
