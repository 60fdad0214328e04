import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

type Props = { label: string; class?: string; onClose(): void; children: ComponentChildren };

/** Modal while it is mounted. The browser keeps the focus inside, and gives it back afterwards. */
export function Dialog({ label, class: style, onClose, children }: Props): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    return () => element?.close();
  }, []);
  return (
    <dialog ref={dialog} class={style} aria-label={label} closedby="any" onClose={onClose}>
      {children}
    </dialog>
  );
}
