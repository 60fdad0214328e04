// Controls that narrow a view. Each keeps its value in the address.
import type { VNode } from "preact";
import { useRef } from "preact/hooks";
import { core } from "../../client/index.ts";
import { useLive } from "../state/live.ts";
import { parameter, setParameters } from "../state/route.ts";
import { useShortcuts } from "../state/shortcuts.ts";
import { useTenant } from "../state/tenant.ts";
import { Icon } from "./icon.tsx";

/** Keeps the rows whose text has every word of the filter. */
export function matching<T>(rows: readonly T[], filter: string, textOf: (row: T) => string): readonly T[] {
  const words = filter.toLowerCase().split(/\s+/).filter(Boolean);
  if (!words.length) return rows;
  return rows.filter((row) => {
    const text = textOf(row).toLowerCase();
    return words.every((word) => text.includes(word));
  });
}

export function TextFilter({ placeholder }: { placeholder: string }): VNode {
  const input = useRef<HTMLInputElement>(null);
  useShortcuts({ "/": () => input.current?.select() });
  function onKeyDown({ key }: KeyboardEvent): void {
    if (key === "ArrowDown" || key === "Enter") document.querySelector<HTMLElement>("[role=grid]")?.focus();
  }
  return (
    <label class="search">
      <Icon name="search" />
      <input
        ref={input}
        type="search"
        aria-label="Filter"
        placeholder={placeholder}
        spellcheck={false}
        value={parameter("filter")}
        onInput={({ currentTarget }) => setParameters({ filter: currentTarget.value })}
        onKeyDown={onKeyDown}
      />
      <kbd>/</kbd>
    </label>
  );
}

/** Applies on Enter or on leaving, since each value costs a request. */
export function TypedParameter({ name, label }: { name: string; label: string }): VNode {
  const value = parameter(name);
  const apply = (input: HTMLInputElement): void => setParameters({ [name]: input.value.trim() });
  return (
    <input
      key={value}
      type="text"
      aria-label={label}
      placeholder={label}
      spellcheck={false}
      defaultValue={value}
      onChange={({ currentTarget }) => apply(currentTarget)}
      onKeyDown={({ key, currentTarget }) => key === "Enter" && apply(currentTarget)}
    />
  );
}

type ChoiceProps = { name: string; label: string; any: string; choices: readonly string[] };

export function ChosenParameter({ name, label, any, choices }: ChoiceProps): VNode {
  const value = parameter(name);
  return (
    <span class="choice">
      <select
        aria-label={label}
        value={value}
        onChange={({ currentTarget }) => setParameters({ [name]: currentTarget.value })}
      >
        <option value="">{any}</option>
        {[...new Set([...choices, value])].filter(Boolean).map((choice) => (
          <option key={choice}>{choice}</option>
        ))}
      </select>
      <Icon name="switch" />
    </span>
  );
}

/** Someone who may not list namespaces types the name of theirs. */
export function NamespacePicker(): VNode {
  const { client } = useTenant();
  const { items, error } = useLive((options) => client.resource(core.namespaces).watchMetadata(options), [client]);
  if (error && !items) return <TypedParameter name="namespace" label="Namespace" />;
  const names = (items ?? []).map(({ metadata }) => metadata.name ?? "").sort();
  return <ChosenParameter name="namespace" label="Namespace" any="All namespaces" choices={names} />;
}
