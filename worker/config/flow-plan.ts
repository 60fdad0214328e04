import { CATCH_ALL, defaultLevels, defaultSchemas, EXEMPT } from "../../apis/flowcontrol/defaults.ts";
import { type LevelView, priorityLevels } from "../../apis/flowcontrol/priority-levels.ts";
import { flowSchemas, type SchemaView } from "../../apis/flowcontrol/schemas.ts";
import { configurationViewOf } from "../../apis/flowcontrol/shared.ts";
import type { FlowSchemaSpec } from "../../apis/generated/flowcontrol.v1.ts";
import type { ViewTable } from "../../machinery/configuration.ts";
import { compareTexts } from "../../machinery/text.ts";
import { compiled } from "./compiled.ts";

/** Requests that one isolate runs at once for one tenant's limited levels, and again for its exempt one. */
const SEATS = 250;
/** However a level is configured. A waiting request holds little but its connection. */
const MAX_WAITING = 10_000;
/** The exempt level has no shares by default, and an administrator must get through a flood. */
const MIN_EXEMPT_RATE_SHARES = 20;

export type Level = {
  readonly name: string;
  readonly uid: string;
  readonly seats: number;
  readonly lendable: number;
  readonly borrowable: number;
  /** Both 0 for a level that rejects. */
  readonly maxWaiting: number;
  readonly maxWaitingInFlow: number;
  /** Of the tenant's rate, the part that is held in reserve for this level. */
  readonly ratePart: number;
};

export type Schema = {
  readonly name: string;
  readonly uid: string;
  readonly spec: FlowSchemaSpec;
  readonly level: Level;
};

/** A tenant's FlowSchemas in the order in which they are tried, and its priority levels. */
export type Plan = { readonly schemas: readonly Schema[]; readonly levels: ReadonlyMap<string, Level> };

function sharesOf({ spec: { limited, exempt } }: LevelView): number {
  return (limited ?? exempt)?.nominalConcurrencyShares ?? 0;
}

function levelOf(view: LevelView, allShares: number): Level {
  const { name, uid, spec } = view;
  const shares = sharesOf(view);
  const nominal = Math.ceil((SEATS * shares) / allShares);
  const percent = (part: number): number => Math.round((nominal * part) / 100);
  const { queues = 0, handSize = 0, queueLengthLimit = 0 } = spec.limited?.limitResponse.queuing ?? {};
  const { borrowingLimitPercent } = spec.limited ?? {};
  const isExempt = !spec.limited;
  return {
    name,
    uid,
    seats: isExempt ? SEATS : nominal,
    lendable: percent((spec.limited ?? spec.exempt)?.lendablePercent ?? 0),
    borrowable: isExempt ? 0 : borrowingLimitPercent === undefined ? SEATS : percent(borrowingLimitPercent),
    maxWaiting: isExempt ? MAX_WAITING : Math.min(MAX_WAITING, queues * queueLengthLimit),
    maxWaitingInFlow: isExempt ? MAX_WAITING : handSize * queueLengthLimit,
    ratePart: (shares + (isExempt ? MIN_EXEMPT_RATE_SHARES : 0)) / (allShares + MIN_EXEMPT_RATE_SHARES),
  };
}

/** `exempt` and `catch-all` hold even while they are deleted. */
function withMandatory<T extends { name: string }>(views: Iterable<T>, defaults: readonly T[]): T[] {
  const mandatory = defaults.filter(({ name }) => name === EXEMPT || name === CATCH_ALL);
  return [...new Map([...mandatory, ...views].map((view) => [view.name, view])).values()];
}

export const planOf = compiled(
  [flowSchemas, priorityLevels],
  (schemaTable: ViewTable<SchemaView>, levelTable: ViewTable<LevelView>): Plan => {
    const levelViews = withMandatory(levelTable.values(), defaultLevels().map(configurationViewOf));
    const allShares = levelViews.reduce((sum, view) => sum + sharesOf(view), 0);
    const levels = new Map(levelViews.map((view) => [view.name, levelOf(view, allShares)]));
    const schemas = withMandatory(schemaTable.values(), defaultSchemas().map(configurationViewOf))
      .sort((a, b) => a.spec.matchingPrecedence - b.spec.matchingPrecedence || compareTexts(a.name, b.name))
      .flatMap((view) => {
        const level = levels.get(view.spec.priorityLevelConfiguration.name);
        return level ? [{ ...view, level }] : [];
      });
    return { schemas, levels };
  },
);
