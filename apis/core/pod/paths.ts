import { all, holds, type Rule } from "../../shared/combinators.ts";

export const withoutBacksteps: Rule<string> = holds((path) => !path.split("/").includes(".."), "must not contain '..'");

/** A path that stays below the folder that it starts from. */
export const descendingPath: Rule<string> = all(
  holds((path) => !path.startsWith("/"), "must be a relative path"),
  withoutBacksteps,
);

/** The kubelet keeps names that start with `..` for its own use. */
export const projectedPath: Rule<string> = all(
  descendingPath,
  holds((path) => !path.startsWith("..") || path.startsWith("../"), "must not start with '..'"),
);
