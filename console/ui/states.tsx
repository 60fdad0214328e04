// What a view shows while it has nothing else to show.

import type { ComponentChildren, VNode } from "preact";
import { hasReason, NetworkError } from "../../client/index.ts";
import { messageOf } from "../../machinery/text.ts";
import type { Live } from "../state/live.ts";
import { isSuspension } from "../state/live.ts";
import { Icon, type IconName } from "./icon.tsx";

type EmptyProps = { title: string; icon?: IconName; action?: ComponentChildren; children?: ComponentChildren };

export function Empty({ title, icon = "empty", action, children }: EmptyProps): VNode {
  return (
    <div class="empty" role="status">
      <Icon name={icon} />
      <h2>{title}</h2>
      {children && <p>{children}</p>}
      {action}
    </div>
  );
}

export function Failure({ error, retry }: { error: unknown; retry?: () => void }): VNode {
  if (isSuspension(error))
    return (
      <Empty icon="lock" title="This tenant is suspended">
        The view comes back when it is resumed.
      </Empty>
    );
  if (hasReason(error, "Forbidden"))
    return (
      <Empty icon="lock" title="You don't have access">
        {error.message}
      </Empty>
    );
  const title = error instanceof NetworkError ? "The server can't be reached" : "That didn't work";
  const action = retry && (
    <button type="button" onClick={retry}>
      Try again
    </button>
  );
  return (
    <Empty icon="alert" title={title} action={action}>
      {messageOf(error)}
    </Empty>
  );
}

/** Stands in for a value that has not come, or never will. */
export function Pending({ error, reload }: { error?: unknown; reload?: () => void }): VNode {
  if (error) return <Failure error={error} retry={reload} />;
  return (
    <div class="loading" role="status" aria-label="Loading">
      <i />
      <i />
      <i />
      <i />
      <i />
    </div>
  );
}

export function Notice({ tone, children }: { tone: "info" | "busy" | "bad"; children: ComponentChildren }): VNode {
  return (
    <div class={`notice ${tone}`} role={tone === "bad" ? "alert" : "status"}>
      {children}
    </div>
  );
}

export function Refusal({ error }: { error: unknown }): VNode | null {
  return error ? <Notice tone="bad">{messageOf(error)}</Notice> : null;
}

const CONNECTIONS = {
  connecting: ["Connecting", ""],
  live: ["Live", "good"],
  reconnecting: ["Reconnecting", "busy"],
  stopped: ["Not live", ""],
};

export function Connection({ live: { state, error } }: { live: Live<unknown> }): VNode {
  const [label, tone] = CONNECTIONS[state];
  return (
    <span class={`status connection ${tone}`} role="status" title={error ? messageOf(error) : undefined}>
      {label}
    </span>
  );
}

export function StaleNotice({ live: { state, error, items } }: { live: Live<unknown> }): VNode | null {
  if (state !== "reconnecting") return null;
  if (isSuspension(error))
    return items ? (
      <Notice tone="busy">This tenant is suspended. This view will catch up when it is resumed.</Notice>
    ) : null;
  return <Notice tone="busy">The connection was lost. This view will catch up as soon as the server answers.</Notice>;
}
