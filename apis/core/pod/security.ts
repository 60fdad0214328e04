import { type FieldErrors, invalid, oneOf, required, tooLong } from "../../../machinery/field-errors.ts";
import type { Int64 } from "../../../machinery/json.ts";
import { dnsSubdomain } from "../../../machinery/names.ts";
import type {
  AppArmorProfile,
  PodSecurityContext,
  SeccompProfile,
  SecurityContext,
  Sysctl,
  WindowsSecurityContextOptions,
} from "../../generated/core.v1.ts";
import { requiredOneOf } from "../../shared/checks.ts";
import {
  all,
  among,
  between,
  distinct,
  each,
  filled,
  holds,
  type Rule,
  shape,
  text,
} from "../../shared/combinators.ts";
import { descendingPath } from "./paths.ts";

const PROFILE_TYPES = ["Localhost", "RuntimeDefault", "Unconfined"];
const SYSCTL = /^([a-z0-9]([-_a-z0-9]*[a-z0-9])?[./])*[a-z0-9]([-_a-z0-9]*[a-z0-9])?$/;
const NETBIOS_DOMAIN = /^[^\\/:*?"<>|.][^\\/:*?"<>|]{0,14}$/;
const DNS_DOMAIN = /^[a-z\d]([a-z\d-]{0,61}[a-z\d])?(\.[a-z\d]([a-z\d-]{0,61}[a-z\d])?)*$/i;

export const unixId: Rule<Int64> = between(0, 2 ** 31 - 1);

function* validateSeccomp({ type, localhostProfile }: SeccompProfile, field: string): FieldErrors {
  const at = `${field}.localhostProfile`;
  yield* requiredOneOf(type, PROFILE_TYPES, `${field}.type`);
  if (localhostProfile === undefined) {
    if (type === "Localhost") yield required(at, "must be set when seccomp type is Localhost");
  } else if (type === "Localhost") yield* descendingPath(localhostProfile, at);
  else yield invalid(at, localhostProfile, "can only be set when seccomp type is Localhost");
}

export function* validateAppArmor({ type, localhostProfile: name }: AppArmorProfile, field: string): FieldErrors {
  const at = `${field}.localhostProfile`;
  if (!type) yield required(`${field}.type`, "type is required when appArmorProfile is set");
  else if (!PROFILE_TYPES.includes(type)) yield* oneOf(type, PROFILE_TYPES, `${field}.type`);
  else if (type !== "Localhost") {
    if (name !== undefined) yield invalid(at, name, "can only be set when AppArmor type is Localhost");
  } else if (!name) yield required(at, "must be set when AppArmor type is Localhost");
  else if (name !== name.trim()) yield invalid(at, name, "must not be padded with whitespace");
  else if (name.length > 4095) yield tooLong(at, 4095);
}

function* windowsUserFaults(name: string): Iterable<string> {
  const [user = "", domain = "", ...more] = name.split("\\").reverse();
  if (!name) yield "runAsUserName cannot be an empty string";
  else if (/\p{Cc}/u.test(name)) yield "runAsUserName cannot contain control characters";
  else if (more.length) yield "runAsUserName cannot contain more than one backslash";
  else {
    if (domain.length > 255) yield "runAsUserName's Domain length must be under 256 characters";
    else if (name.includes("\\") && !NETBIOS_DOMAIN.test(domain) && !DNS_DOMAIN.test(domain)) {
      yield "runAsUserName's Domain doesn't match the NetBios nor the DNS format";
    }
    if (user.length > 104) yield "runAsUserName's User length must not be longer than 104 characters";
    if (/^[. ]*$/.test(user)) yield "runAsUserName's User cannot be empty or contain only periods or spaces";
    if (/["/:;|=,+*?<>@[\]]/.test(user))
      yield "runAsUserName's User cannot contain the following characters: \"/\\:;|=,+*?<>@[]";
  }
}

const common = shape<SecurityContext & PodSecurityContext>({
  runAsUser: unixId,
  runAsGroup: unixId,
  seccompProfile: validateSeccomp,
  appArmorProfile: validateAppArmor,
  windowsOptions: shape<WindowsSecurityContextOptions>({
    gmsaCredentialSpecName: text(dnsSubdomain),
    gmsaCredentialSpec: holds(
      (spec) => spec !== "" && spec.length <= 65536,
      "gmsaCredentialSpec must be neither empty nor over 64 KiB",
    ),
    runAsUserName: text((name) => [...windowsUserFaults(name)]),
  }),
});

function* validateEscalation(context: SecurityContext, field: string): FieldErrors {
  if (context.allowPrivilegeEscalation !== false) return;
  const start = "cannot set `allowPrivilegeEscalation` to false and";
  if (context.privileged) yield invalid(field, context, `${start} \`privileged\` to true`);
  if (context.capabilities?.add?.includes("CAP_SYS_ADMIN"))
    yield invalid(field, context, `${start} \`capabilities.Add\` CAP_SYS_ADMIN`);
}

export const containerSecurity: Rule<SecurityContext> = shape(
  {
    procMount: among("Default", "Unmasked"),
  },
  common,
  validateEscalation,
);

const sysctlName = holds<string>(
  (name) => name.length <= 253 && SYSCTL.test(name),
  `must have at most 253 characters and match regex ${SYSCTL.source}`,
);

export const podSecurity: Rule<PodSecurityContext> = shape(
  {
    fsGroup: unixId,
    supplementalGroups: each(unixId),
    sysctls: all<Sysctl[]>(
      each(shape({ name: filled(sysctlName) })),
      distinct(({ name }) => name || undefined, ".name"),
    ),
    fsGroupChangePolicy: among("Always", "OnRootMismatch"),
    supplementalGroupsPolicy: among("Merge", "Strict"),
    seLinuxChangePolicy: among("Recursive"),
  },
  common,
);
