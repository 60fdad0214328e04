import type { VNode } from "preact";
import { Dialog } from "../ui/dialog.tsx";

export const MODIFIER = navigator.userAgent.includes("Mac") ? "⌘" : "Ctrl";

const SHORTCUTS = {
  "Jump to a kind, a tenant or a command": [`${MODIFIER} K`],
  "Filter the table": ["/"],
  "Next row, previous row": ["j", "k"],
  "Open the row": ["Enter"],
  "Create an object": ["c"],
  "Switch between an object's tabs": ["1", "2", "3", "4"],
  "Edit the object": ["e"],
  "Preview the edit, then save it": [`${MODIFIER} Enter`],
  "Show these shortcuts": ["?"],
};

export function Help({ onClose }: { onClose(): void }): VNode {
  return (
    <Dialog label="Keyboard shortcuts" onClose={onClose}>
      <h2>Keyboard shortcuts</h2>
      <dl class="shortcuts">
        {Object.entries(SHORTCUTS).map(([meaning, keys]) => (
          <div key={meaning}>
            <dt>{meaning}</dt>
            <dd>
              {keys.map((key) => (
                <kbd key={key}>{key}</kbd>
              ))}
            </dd>
          </div>
        ))}
      </dl>
      <div class="actions">
        <button type="button" onClick={onClose}>
          Close
        </button>
      </div>
    </Dialog>
  );
}
