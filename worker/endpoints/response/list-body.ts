import { PAGE_ROOM, type Pages } from "../../storage/list.ts";
import type { ApiCall } from "../request/call.ts";
import type { Outflow } from "./outflow.ts";
import { MAX_UNPACED_BYTES, pacedBody } from "./paced.ts";

/** A list as text. The end comes last, since only then is it known where the next page starts. */
export interface ListText<Item> {
  page(items: readonly Item[], isFirst: boolean): Promise<string>;
  end(isEmpty: boolean): string;
}

const utf8 = new TextEncoder();

/** For a source that cannot be read again. It is read one batch ahead, to know which is the last. */
export async function pagesOf<Item>(
  batches: AsyncIterable<readonly Item[]> | Iterable<readonly Item[]>,
): Promise<Pages<Item>> {
  const iterator = Symbol.asyncIterator in batches ? batches[Symbol.asyncIterator]() : batches[Symbol.iterator]();
  let ahead = await iterator.next();
  return {
    get isDone() {
      return ahead.done === true;
    },
    async next() {
      const items = ahead.done ? [] : ahead.value;
      ahead = await iterator.next();
      return items;
    },
  };
}

/** The pages, with the one that was just taken put back in front. More follow it. */
export function withFirstPage<Item>(page: readonly Item[], rest: Pages<Item>): Pages<Item> {
  const waiting = [page];
  return {
    get isDone() {
      return rest.isDone;
    },
    next: async () => waiting.pop() ?? rest.next(),
    again: rest.again,
  };
}

/** Prints a list a page at a time, and keeps none of them. */
class ListPrinter<Item> {
  readonly #call: ApiCall;
  readonly #pages: Pages<Item>;
  readonly #text: ListText<Item>;
  /** Whether any item came before the current page, and whether any has come with it. */
  #hadItems = false;
  #hasItems = false;

  constructor(call: ApiCall, pages: Pages<Item>, text: ListText<Item>) {
    this.#call = call;
    this.#pages = pages;
    this.#text = text;
  }

  async next(): Promise<string> {
    this.#hadItems = this.#hasItems;
    return this.#print(await this.#pages.next());
  }

  async sendFrom(outflow: Outflow, first: string | undefined): Promise<void> {
    const { again } = this.#pages;
    const remake = again && (async () => utf8.encode(await this.#print(await again())));
    const recipe = { room: PAGE_ROOM, remake, make: async () => utf8.encode(await this.next()) };
    const sending = outflow.sendMade(utf8.encode(first), recipe);
    first = undefined;
    await sending;
    while (!this.#pages.isDone) await outflow.send(recipe);
  }

  async #print(items: readonly Item[]): Promise<string> {
    await this.#call.cluster.share.turn();
    this.#hasItems ||= items.length > 0;
    const page = items.length ? await this.#text.page(items, !this.#hadItems) : "";
    return this.#pages.isDone ? page + this.#text.end(!this.#hasItems) : page;
  }
}

/** The first items are printed before the answer begins, so that a failure can still be a Status. */
export async function listBody<Item>(call: ApiCall, pages: Pages<Item>, text: ListText<Item>): Promise<BodyInit> {
  const printer = new ListPrinter(call, pages, text);
  let first = "";
  while (!first) first = await printer.next();
  if (pages.isDone && first.length <= MAX_UNPACED_BYTES) return first;
  const body = pacedBody(call, (outflow) => printer.sendFrom(outflow, first));
  first = "";
  return body;
}
