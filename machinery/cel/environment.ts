import { own } from "../json.ts";
import { conversions } from "./library/conversions.ts";
import { formats } from "./library/formats.ts";
import { lists } from "./library/lists.ts";
import { CIDR, IP, network } from "./library/network.ts";
import { operators } from "./library/operators.ts";
import { optionals } from "./library/optionals.ts";
import { quantities } from "./library/quantities.ts";
import { regex } from "./library/regex.ts";
import { semver } from "./library/semver.ts";
import { strings } from "./library/strings.ts";
import { time } from "./library/time.ts";
import { urls } from "./library/urls.ts";
import type { Overload } from "./overloads.ts";
import {
  BOOL,
  BYTES,
  DOUBLE,
  DYN,
  INT,
  listOf,
  mapOf,
  NULL,
  optionalOf,
  STRING,
  type Type,
  typeOfType,
} from "./types.ts";
import { DURATION, TIMESTAMP, UINT } from "./values.ts";

/** What an expression may refer to, besides the libraries that Kubernetes always offers. */
export interface Declarations {
  /** A name may hold dots, as `authorizer.requestResource` does. */
  readonly variables: Readonly<Record<string, Type>>;
  readonly functions?: readonly Overload[];
  /** The types of which an expression may build objects. */
  objectNamed?(name: string): Type | undefined;
}

export interface Environment {
  variable(name: string): Type | undefined;
  overloads(name: string): readonly Overload[] | undefined;
  /** The type of a type's name, such as `int`. */
  typeNamed(name: string): Type | undefined;
  objectNamed(name: string): Type | undefined;
}

type Standard = { functions: Map<string, Overload[]>; types: Map<string, Type> };
let standard: Standard | undefined;

function buildStandard(): Standard {
  const libraries = [
    operators,
    conversions,
    time,
    optionals,
    strings,
    regex,
    lists,
    urls,
    quantities,
    network,
    formats,
    semver,
  ];
  const scalars = [BOOL, BYTES, DOUBLE, INT, UINT, STRING, NULL, DURATION, TIMESTAMP, IP, CIDR];
  const types = [...scalars, listOf(DYN), mapOf(DYN, DYN), optionalOf(DYN), typeOfType(DYN)];
  return {
    functions: Map.groupBy(
      libraries.flatMap((library) => library()),
      ({ name }) => name,
    ),
    types: new Map(types.map((type) => [type.name, typeOfType(type)])),
  };
}

export function environment({ variables, functions = [], objectNamed }: Declarations): Environment {
  standard ??= buildStandard();
  const { functions: common, types } = standard;
  // An object type is the same only as itself.
  const objects = new Map<string, Type | undefined>();
  return {
    objectNamed(name) {
      if (!objects.has(name)) objects.set(name, objectNamed?.(name));
      return objects.get(name);
    },
    variable: (name) => own(variables, name),
    typeNamed: (name) => types.get(name),
    overloads(name) {
      const added = functions.filter((overload) => overload.name === name);
      return added.length ? [...(common.get(name) ?? []), ...added] : common.get(name);
    },
  };
}
