import { parseSeconds } from "../machinery/duration.ts";
import { UsageError } from "./command.ts";

export const CONTEXT_FLAGS = { kubeconfig: { type: "string" }, context: { type: "string" } } as const;

export const COMMON_FLAGS = { ...CONTEXT_FLAGS, output: { type: "string", short: "o" } } as const;

export const CONTEXT_USAGE = `  --kubeconfig FILE      Default: KUBECONFIG, then ~/.kube/config
  --context NAME         Default: the current context`;

/** Such as `90s`, `1h30m` or `7d`. */
export function secondsOf(flag: string, text: string): number {
  const seconds = parseSeconds(text);
  if (seconds === undefined || !Number.isInteger(seconds))
    throw new UsageError(`--${flag} must be a duration such as 90s, 1h30m or 7d, not ${JSON.stringify(text)}`);
  return seconds;
}

/** The first format is the default. */
export function formatOf<const F extends string>(output: string | undefined, formats: readonly F[]): F {
  const format = formats.find((candidate) => output === undefined || candidate === output);
  if (!format) throw new UsageError(`--output must be one of ${formats.join(", ")}, not ${JSON.stringify(output)}`);
  return format;
}

export function assertNoArguments([extra]: readonly string[]): void {
  if (extra !== undefined) throw new UsageError(`unexpected argument ${JSON.stringify(extra)}`);
}

export function onlyArgument(what: string, [first, ...rest]: readonly string[]): string {
  if (!first) throw new UsageError(`${what} is missing`);
  assertNoArguments(rest);
  return first;
}

type Action = (args: string[]) => Promise<void>;

/** As with kubectl, the flags that choose a context may come before the action. */
export function runAction(actions: Readonly<Record<string, Action>>, args: string[]): Promise<void> {
  const takesValue = (arg = ""): boolean => ["--kubeconfig", "--context", "--output", "-o"].includes(arg);
  const index = args.findIndex((arg, at) => !arg.startsWith("-") && !takesValue(args[at - 1]));
  const action = Object.entries(actions).find(([name]) => name === args[index])?.[1];
  if (action) return action(args.toSpliced(index, 1));
  const fault = index < 0 ? "an action is missing" : `unknown action ${JSON.stringify(args[index])}`;
  throw new UsageError(`${fault}: expected one of ${Object.keys(actions).join(", ")}`);
}
