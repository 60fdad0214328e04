import { useEffect, useMemo, useState } from "preact/hooks";
import { type ApiObject, type ConnectionState, keyOf, type WatchEvent, type WatchOptions } from "../../client/index.ts";
import { isTransient } from "../../client/watch/watch.ts";
import type { TableColumnDefinition } from "../../machinery/generated/meta.v1.ts";
import { hasReason } from "../../machinery/status.ts";

export type Live<T> = {
  /** Absent until the first list has come. */
  readonly items?: readonly T[];
  readonly columns?: readonly TableColumnDefinition[];
  /** `stopped` after a refusal, or if the kind has no watch. The items stay if listing was allowed and only watching was not. */
  readonly state: ConnectionState | "stopped";
  readonly error?: unknown;
};

/** However fast changes come, the view is drawn no more often than this. */
const REDRAW_MS = 100;
/** Someone is looking, so a server that is back should be found soon. */
const BACKOFF = { initialMs: 250, mostMs: 4000 };

type Open<T> = (options: WatchOptions) => AsyncIterable<WatchEvent<T>>;

/** Across an export's consumers, names repeat. */
function identityOf(object: ApiObject): string {
  return object.metadata.uid ?? keyOf(object);
}

/** Unlike other refusals, this one ends without anything changing for the user. */
export function isSuspension(error: unknown): boolean {
  return hasReason(error, "Forbidden") && error.message.endsWith("the tenant is suspended");
}

async function follow<T extends ApiObject>(
  open: Open<T>,
  signal: AbortSignal,
  show: (live: Live<T>) => void,
): Promise<void> {
  let byKey: Map<string, T> | undefined;
  let current: Live<T> = { state: "connecting" };
  let isDue = false;
  function update(changes: Partial<Live<T>> = {}, delay = 0): void {
    current = { ...current, ...changes };
    if (isDue) return;
    isDue = true;
    setTimeout(() => {
      isDue = false;
      if (!signal.aborted) show({ ...current, items: byKey && [...byKey.values()] });
    }, delay);
  }

  try {
    const onState: WatchOptions["onState"] = (state, cause) =>
      update({ state, error: isSuspension(cause) ? cause : undefined });
    for await (const event of open({
      signal,
      backoff: BACKOFF,
      onState,
      shouldRetry: (error) => isTransient(error) || isSuspension(error),
    })) {
      if (event.type === "SYNC") {
        byKey = new Map(event.items.map((item) => [identityOf(item), item]));
        update({ columns: event.columns });
        continue;
      }
      if (event.type === "DELETED") byKey?.delete(identityOf(event.object));
      else byKey?.set(identityOf(event.object), event.object);
      update({}, REDRAW_MS);
    }
    update({ state: "stopped" });
  } catch (error) {
    update({ state: "stopped", error });
  }
}

/** A collection, kept current by a watch that is opened again when an input changes. */
export function useLive<T extends ApiObject>(open: Open<T>, inputs: readonly unknown[]): Live<T> {
  const subject = useMemo(() => ({}), inputs);
  const [shown, setShown] = useState<{ subject: object; live: Live<T> }>();
  useEffect(() => {
    const abort = new AbortController();
    void follow(open, abort.signal, (live) => setShown({ subject, live }));
    return () => abort.abort();
  }, [subject]);
  return shown?.subject === subject ? shown.live : { state: "connecting" };
}

export function selectName(name: string): string {
  return `metadata.name=${name.replace(/[\\,=]/g, "\\$&")}`;
}
