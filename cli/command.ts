import { type ParseArgsConfig, parseArgs } from "node:util";
import { messageOf } from "../machinery/text.ts";

/** A module in commands/. */
export interface Command {
  /** Printed for `--help`. */
  readonly usage: string;
  /** Takes the arguments after the command's name. Returns the exit code, if that is not 0. */
  run(args: string[]): Promise<number | undefined> | Promise<void>;
}

/** The command line itself is wrong: exit code 2. Any other error is exit code 1. */
export class UsageError extends Error {
  override readonly name = "UsageError";
}

type Flags = NonNullable<ParseArgsConfig["options"]>;
type Parsed<F extends Flags> = ReturnType<typeof parseArgs<{ options: F; allowPositionals: true }>>;

export function parseFlags<const F extends Flags>(args: string[], options: F): Parsed<F> {
  try {
    return parseArgs({ args, options, allowPositionals: true });
  } catch (error) {
    throw new UsageError(messageOf(error));
  }
}
