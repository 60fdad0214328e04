import { keysIn, type OnDuplicate } from "../../../machinery/codecs/json.ts";
import { printPath } from "../../../machinery/codecs/path.ts";
import { isObject, type Json } from "../../../machinery/json.ts";
import type { Call } from "../../contracts/call.ts";

export type FieldValidation = "Ignore" | "Warn" | "Strict";

type Fault = { readonly problem: "duplicate" | "unknown"; readonly path: string };

const MAX_FAULTS = 100;
const MAX_FAULT_CHARACTERS = 64 * 1024;
/** Printing the path of every key takes time, so faults beyond these bounds are simply listed last. */
const MAX_ORDERED_DEPTH = 16;
const MAX_ORDERED_KEY = 128;
const OPERATION_FIELDS = ["op", "path", "from", "value"];

function describe({ problem, path }: Fault): string {
  return `${problem} field ${JSON.stringify(path)}`;
}

/** A decoder that knows the type meets faults as it reads, and does not look into an unknown field. */
function inOrderOf(json: string, faults: readonly Fault[]): Fault[] {
  const unknown = faults.filter(({ problem }) => problem === "unknown").map(({ path }) => path);
  const isSkipped = ({ problem, path }: Fault): boolean =>
    problem === "duplicate" &&
    unknown.some((one) => path.startsWith(one) && /^(?:$|[.[])/.test(path.slice(one.length)));
  const waiting = new Map(faults.filter((fault) => !isSkipped(fault)).map((fault) => [fault.path, fault]));
  const ordered: Fault[] = [];
  for (const { path, count } of keysIn(json)) {
    if (path.length > MAX_ORDERED_DEPTH || path.some((step) => String(step).length > MAX_ORDERED_KEY)) continue;
    const fault = waiting.get(printPath(path));
    if (!fault || count !== (fault.problem === "unknown" ? 1 : 2)) continue;
    ordered.push(fault);
    waiting.delete(fault.path);
  }
  return [...ordered, ...waiting.values()];
}

/**
 * Collects unknown and duplicate fields, to be warned of or refused as `fieldValidation` says. Clients match on the
 * words and the order that Kubernetes gives them, which depend on the body's format.
 */
export class Strictness {
  readonly #mode: FieldValidation;
  readonly #repeatedKeys: string[] = [];
  readonly #ofOperations: Fault[] = [];
  #faults: Fault[] = [];
  #json: string | undefined;
  #count = 0;
  #characters = 0;
  readonly onDuplicate: OnDuplicate | undefined;
  readonly onYamlDuplicate: OnDuplicate | undefined;
  readonly onUnknown: ((path: string) => void) | undefined;

  constructor(mode: FieldValidation) {
    this.#mode = mode;
    if (mode === "Ignore") return;
    this.onDuplicate = (path) => this.#hasRoomFor(path) && this.#faults.push({ problem: "duplicate", path });
    this.onUnknown = (path) => this.#hasRoomFor(path) && this.#faults.push({ problem: "unknown", path });
    this.onYamlDuplicate = (_path, key, line) =>
      this.#hasRoomFor(key) && this.#repeatedKeys.push(`line ${line()}: key ${JSON.stringify(key)} already set in map`);
  }

  /** Lists the faults in the order of this text. */
  follow(json: string): void {
    this.#json = json;
  }

  /** Lists the unknown fields by name, as for an object that was put together rather than sent. */
  sortUnknown(): void {
    const rank = ({ problem, path }: Fault): string => (problem === "unknown" ? path : "");
    this.#faults.sort((a, b) => Number(rank(a) > rank(b)) - Number(rank(a) < rank(b)));
  }

  /** Takes what was found so far, and the fields that no operation has, as faults of a JSON patch itself. */
  checkOperations(operations: Json, json: string): void {
    for (const [i, operation] of Array.isArray(operations) ? operations.entries() : [])
      for (const key of isObject(operation) ? Object.keys(operation) : [])
        if (!OPERATION_FIELDS.includes(key)) this.onUnknown?.(`[${i}].${key}`);
    this.#ofOperations.push(...(this.#faults.length > 1 ? inOrderOf(json, this.#faults) : this.#faults));
    this.#faults = [];
  }

  /** Under `Strict`, throws what `refusal` makes of the faults. Otherwise warns of each. */
  settle(call: Call, refusal: (faults: string) => Error): void {
    if (this.#count === 0) return;
    const faults = this.#json && this.#faults.length > 1 ? inOrderOf(this.#json, this.#faults) : this.#faults;
    const fields = new Set([
      ...this.#ofOperations.map((one) => `json patch ${describe(one)}`),
      ...faults.map(describe),
    ]);
    if (this.#mode === "Strict") {
      const ofYaml = this.#repeatedKeys.length ? [["yaml: unmarshal errors:", ...this.#repeatedKeys].join("\n  ")] : [];
      throw refusal([...ofYaml, ...fields].join(", "));
    }
    for (const fault of [...this.#repeatedKeys, ...fields]) call.warn(fault);
  }

  #hasRoomFor(text: string): boolean {
    if (this.#count >= MAX_FAULTS || this.#characters > MAX_FAULT_CHARACTERS) return false;
    this.#count++;
    this.#characters += text.length;
    return true;
  }
}
