// What a mutating policy builds its patches from.
import type { Declarations } from "../environment.ts";
import { func, SCANS } from "../overloads.ts";
import { DYN, objectType, STRING, type Type } from "../types.ts";

/** `Object` and the types below it, such as `Object.spec`, are held to the kind's schema only when they are applied. */
function objectNamed(name: string): Type | undefined {
  if (name === "JSONPatch") return objectType(name, { op: STRING, path: STRING, from: STRING, value: DYN });
  return /^Object(?:$|\.)/.test(name) ? { name, params: [], field: () => DYN } : undefined;
}

export function patchDeclarations(): Required<Omit<Declarations, "variables">> {
  const escapeKey = (key: string): string => key.replaceAll("~", "~0").replaceAll("/", "~1");
  return { objectNamed, functions: [func("jsonpatch.escapeKey", [STRING], STRING, escapeKey, SCANS)] };
}
