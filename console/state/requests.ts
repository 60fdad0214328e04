import { useEffect, useRef, useState } from "preact/hooks";

export type Loaded<T> = { readonly value?: T; readonly error?: unknown; readonly isLoading: boolean; reload(): void };

/** Loads again when an input changes. The last value stays on show meanwhile and, with `keepsValue`, after a failure. */
export function useLoaded<T>(
  load: (signal: AbortSignal) => Promise<T>,
  inputs: readonly unknown[],
  keepsValue = false,
): Loaded<T> {
  const [state, setState] = useState<Omit<Loaded<T>, "reload">>({ isLoading: true });
  const [attempt, setAttempt] = useState(0);
  useEffect(() => {
    const abort = new AbortController();
    setState(({ value }) => ({ value, isLoading: true }));
    load(abort.signal).then(
      (value) => abort.signal.aborted || setState({ value, isLoading: false }),
      (error) =>
        abort.signal.aborted ||
        setState(({ value }) => ({ value: keepsValue ? value : undefined, error, isLoading: false })),
    );
    return () => abort.abort();
  }, [...inputs, attempt]);
  return { ...state, reload: () => setAttempt((count) => count + 1) };
}

export type Action = {
  readonly error?: unknown;
  readonly isBusy: boolean;
  run(work: () => Promise<unknown>): Promise<void>;
};

/** What a button starts. */
export function useAction(): Action {
  const [state, setState] = useState<Omit<Action, "run">>({ isBusy: false });
  // State is not updated before the second click of a double click.
  const isRunning = useRef(false);
  async function run(work: () => Promise<unknown>): Promise<void> {
    if (isRunning.current) return;
    isRunning.current = true;
    setState({ isBusy: true });
    try {
      await work();
      setState({ isBusy: false });
    } catch (error) {
      setState({ error, isBusy: false });
    } finally {
      isRunning.current = false;
    }
  }
  return { ...state, run };
}
