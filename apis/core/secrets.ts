import { base64Encode } from "@bufbuild/protobuf/wire";
import { decodedLength } from "../../machinery/codecs/base64.ts";
import { age, column } from "../../machinery/columns.ts";
import { type FieldErrors, immutable, invalid, required } from "../../machinery/field-errors.ts";
import { isObject } from "../../machinery/json.ts";
import { defineResource } from "../define.ts";
import type { Secret } from "../generated/core.v1.ts";
import { validateFrozen, validateKeys, validateSize } from "./config-data.ts";

export const ACCOUNT_TOKEN_TYPE = "kubernetes.io/service-account-token";
export const ACCOUNT_ANNOTATION = "kubernetes.io/service-account.name";

/** `stringData` is only a way of writing `data`. */
function defaults({ stringData, ...secret }: Secret): Secret {
  const written = Object.entries(stringData ?? {}).map(([key, text]) => [
    key,
    base64Encode(new TextEncoder().encode(text)),
  ]);
  const data = stringData ? { ...secret.data, ...Object.fromEntries(written) } : secret.data;
  return { ...secret, data, type: secret.type || "Opaque" };
}

function validateRegistryLogin(base64: string | undefined, field: string): FieldErrors {
  if (base64 === undefined) return [required(field)];
  try {
    const login: unknown = JSON.parse(atob(base64));
    if (login === null || isObject(login)) return [];
  } catch {
    // The parser's message would quote the secret.
  }
  return [invalid(field, "<secret contents redacted>", "must be a JSON object")];
}

function validateType({ type, metadata, data = {} }: Secret): FieldErrors {
  const missing = (...keys: string[]): string[] => keys.filter((key) => data[key] === undefined);
  const demand = (keys: string[]): FieldErrors => keys.map((key) => required(`data[${key}]`));
  switch (type) {
    case ACCOUNT_TOKEN_TYPE:
      return metadata.annotations?.[ACCOUNT_ANNOTATION]
        ? []
        : [required(`metadata.annotations[${ACCOUNT_ANNOTATION}]`)];
    case "kubernetes.io/dockercfg":
      return validateRegistryLogin(data[".dockercfg"], "data[.dockercfg]");
    case "kubernetes.io/dockerconfigjson":
      return validateRegistryLogin(data[".dockerconfigjson"], "data[.dockerconfigjson]");
    case "kubernetes.io/basic-auth":
      return missing("username", "password").length === 2 ? demand(["username", "password"]) : [];
    case "kubernetes.io/ssh-auth":
      return data["ssh-privatekey"] ? [] : demand(["ssh-privatekey"]);
    case "kubernetes.io/tls":
      return demand(missing("tls.crt", "tls.key"));
    default:
      return [];
  }
}

/** Unlike Kubernetes, this looks for the two PEM blocks and does not check that they belong together. */
function warnings({ type, data = {} }: Secret): string[] {
  if (type !== "kubernetes.io/tls") return [];
  if (!atob(data["tls.crt"] ?? "").includes("-----BEGIN CERTIFICATE-----"))
    return ["tls: failed to find any PEM data in certificate input"];
  return atob(data["tls.key"] ?? "").includes("PRIVATE KEY-----")
    ? []
    : ["tls: failed to find any PEM data in key input"];
}

export const secrets = defineResource<Secret>({
  group: "",
  kind: "Secret",
  names: { plural: "secrets" },
  scope: "Namespaced",
  isEncrypted: true,

  defaults,
  validate: ({ data = {}, ...secret }) => [
    ...validateKeys(data, "data"),
    ...validateSize(Object.values(data).map(decodedLength), "data"),
    ...validateType({ ...secret, data }),
  ],
  validateUpdate: (next, previous) => [
    ...immutable(next.type, previous.type, "type"),
    ...validateFrozen(next, previous),
  ],
  warnings,

  fields: { type: ({ type = "" }) => type },
  columns: [column("Type", ({ type = "" }) => type), column("Data", ({ data = {} }) => Object.keys(data).length), age],
});
