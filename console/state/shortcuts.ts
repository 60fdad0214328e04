import { useLayoutEffect } from "preact/hooks";

/** By `KeyboardEvent.key`. `mod+k` is with Control or Command, and works while typing too. */
export function useShortcuts(shortcuts: Readonly<Record<string, (() => void) | undefined>>): void {
  useLayoutEffect(() => {
    function listener(event: KeyboardEvent): void {
      const hasModifier = event.ctrlKey || event.metaKey;
      const isTyping = event.target instanceof Element && event.target.matches("input, textarea, select");
      if (event.defaultPrevented || event.altKey || document.querySelector("dialog[open]")) return;
      const action = hasModifier ? shortcuts[`mod+${event.key}`] : isTyping ? undefined : shortcuts[event.key];
      if (!action) return;
      event.preventDefault();
      action();
    }
    addEventListener("keydown", listener);
    return () => removeEventListener("keydown", listener);
  });
}
