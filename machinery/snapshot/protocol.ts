// What the command and the subresources `tenants/snapshot` and `tenants/restore` say to each other.
import type { Header } from "./format.ts";

/** The first line of an answer from `snapshot`; objects follow. `next` is the body of the next request, if any. */
export type PageHead = { readonly header?: Header; readonly next?: unknown };

export type RestoreStep = "begin" | "fill" | "finish" | "abandon";

export type Begun = { readonly id: string };

/** How many objects a batch left out, by reason. */
export type Filled = { readonly skipped: Readonly<Record<string, number>> };
