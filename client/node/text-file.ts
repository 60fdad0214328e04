import { readFileSync } from "node:fs";
import { yamlText } from "../../machinery/codecs/yaml.ts";

/** A text file as people save it: UTF-8 or, as Windows PowerShell redirects, UTF-16. A byte order mark is dropped. */
export function readText(path: string): string {
  try {
    return yamlText(readFileSync(path));
  } catch (error) {
    throw (error as NodeJS.ErrnoException).syscall ? error : new Error(`${path} is neither UTF-8 nor UTF-16 text`);
  }
}
