import type { Change, Version } from "./history.ts";

/** The index of the first change after a revision. */
function firstAfter(changes: readonly Change[], revision: number): number {
  let [low, high] = [0, changes.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (Number(changes[middle]?.revision) <= revision) low = middle + 1;
    else high = middle;
  }
  return low;
}

function stateAfter(change: Change | undefined): Version | undefined {
  return change?.type === "DELETED" ? undefined : change;
}

export function print(versions: readonly (Partial<Change> | undefined)[]): string {
  return versions.map((one) => (one ? `${one.name}@${one.revision}=${one.tag}` : "nothing")).join(" ");
}

/** A map from names to objects, at every revision of a log. */
export class Model {
  readonly #log: readonly Change[];
  readonly #byName: Map<string, Change[]>;

  constructor(log: readonly Change[]) {
    this.#log = log;
    this.#byName = Map.groupBy(log, ({ name }) => name);
  }

  get(name: string, revision: number): Version | undefined {
    const changes = this.#byName.get(name) ?? [];
    return stateAfter(changes[firstAfter(changes, revision) - 1]);
  }

  list(revision: number, isSelective: boolean): Version[] {
    const all = [...this.#byName.keys()].sort().flatMap((name) => this.get(name, revision) ?? []);
    return all.filter(({ isPicked }) => isPicked || !isSelective);
  }

  /** The first revision, from `floor` on, at which an object's state passes a test. */
  earliest(name: string, floor: number, holds: (state: Version | undefined) => boolean): number | undefined {
    if (holds(this.get(name, floor))) return floor;
    const changes = this.#byName.get(name) ?? [];
    for (let i = firstAfter(changes, floor); i < changes.length; i++) {
      if (holds(stateAfter(changes[i]))) return changes[i]?.revision;
    }
    return undefined;
  }

  /** What a watch must deliver. An object that leaves the selector is deleted, as it was before. */
  *watch(after: number, isSelective: boolean): Generator<Change, undefined> {
    const inView = (state: Version | undefined): Version | undefined =>
      state?.isPicked || !isSelective ? state : undefined;
    for (let i = firstAfter(this.#log, after); i < this.#log.length; i++) {
      const { name, revision } = this.#log[i] as Change;
      const [before, now] = [inView(this.get(name, revision - 1)), inView(this.get(name, revision))];
      if (now) yield { ...now, type: before ? "MODIFIED" : "ADDED" };
      else if (before) yield { ...before, revision, type: "DELETED" };
    }
  }
}
