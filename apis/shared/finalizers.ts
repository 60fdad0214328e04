import type { TextRule } from "../../machinery/field-errors.ts";
import { FOREGROUND_FINALIZER, ORPHAN_FINALIZER } from "../../machinery/metadata.ts";
import { qualifiedName } from "../../machinery/names.ts";

const STANDARD = ["kubernetes", ORPHAN_FINALIZER, FOREGROUND_FINALIZER];

export const finalizerName: TextRule = (text) =>
  text.includes("/") || STANDARD.includes(text)
    ? qualifiedName(text)
    : [...qualifiedName(text), "name is neither a standard finalizer name nor is it fully qualified"];
