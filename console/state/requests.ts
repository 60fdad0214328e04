import { useEffect, useState } from "preact/hooks";

export type Loaded<T> = { readonly value?: T; readonly error?: unknown; readonly isLoading: boolean; reload(): void };

/** Loads again when an input changes. The last value stays on show meanwhile. */
export function useLoaded<T>(load: (signal: AbortSignal) => Promise<T>, inputs: readonly unknown[]): Loaded<T> {
  const [state, setState] = useState<Omit<Loaded<T>, "reload">>({ isLoading: true });
  const [attempt, setAttempt] = useState(0);
  useEffect(() => {
    const abort = new AbortController();
    setState(({ value }) => ({ value, isLoading: true }));
    load(abort.signal).then(
      (value) => abort.signal.aborted || setState({ value, isLoading: false }),
      (error) => abort.signal.aborted || setState({ error, isLoading: false }),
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
  async function run(work: () => Promise<unknown>): Promise<void> {
    if (state.isBusy) return;
    setState({ isBusy: true });
    try {
      await work();
      setState({ isBusy: false });
    } catch (error) {
      setState({ error, isBusy: false });
    }
  }
  return { ...state, run };
}
