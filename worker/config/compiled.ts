import type { Configuration, Source, ViewTable } from "../../machinery/configuration.ts";

type Memo<T> = { readonly next: WeakMap<object, Memo<T>>; result?: { value: T } };

/**
 * Compiles something from tables of the configuration, once for as long as those stay the same. Tenants with the same
 * tables share the result, so `compile` is handed the tables and nothing else of the tenant.
 */
export function compiled<Views extends unknown[], T>(
  sources: { readonly [I in keyof Views]: Source },
  compile: (...tables: { [I in keyof Views]: ViewTable<Views[I]> }) => T,
): (configuration: Configuration) => T {
  const root: Memo<T> = { next: new WeakMap() };
  return (configuration) => {
    const tables = sources.map((source) => configuration.table(source));
    let memo = root;
    for (const table of tables) {
      if (!memo.next.has(table)) memo.next.set(table, { next: new WeakMap() });
      memo = memo.next.get(table) as Memo<T>;
    }
    memo.result ??= { value: compile(...(tables as Parameters<typeof compile>)) };
    return memo.result.value;
  };
}
