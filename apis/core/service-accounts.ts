import { age, column } from "../../machinery/columns.ts";
import { defineResource } from "../define.ts";
import type { ServiceAccount } from "../generated/core.v1.ts";
import { SYSTEM_NAMESPACES } from "./namespaces.ts";

const MOUNTABLE_SECRETS = "kubernetes.io/enforce-mountable-secrets";

function withSecretNamesOnly(account: ServiceAccount): ServiceAccount {
  return { ...account, secrets: account.secrets?.map(({ name }) => ({ name })) };
}

function limitsSecrets(account: ServiceAccount | undefined): boolean {
  return account?.metadata.annotations?.[MOUNTABLE_SECRETS] !== undefined;
}

export const serviceAccounts = defineResource<ServiceAccount>({
  group: "",
  kind: "ServiceAccount",
  names: { plural: "serviceaccounts", short: ["sa"] },
  scope: "Namespaced",
  returnsDeleted: true,
  actions: { token: { apiVersion: "authentication.k8s.io/v1", kind: "TokenRequest", verbs: ["create"] } },

  prepareCreate: withSecretNamesOnly,
  prepareUpdate: withSecretNamesOnly,
  warnings: (account, previous) =>
    limitsSecrets(account) && !limitsSecrets(previous)
      ? [
          `metadata.annotations[${MOUNTABLE_SECRETS}]: deprecated in v1.32+; prefer separate namespaces to isolate access to mounted secrets`,
        ]
      : [],

  columns: [column("Secrets", ({ secrets = [] }) => secrets.length), age],
  configurationView: ({ metadata: { uid, deletionTimestamp } }) => ({ metadata: { uid, deletionTimestamp } }),
  bootstrapObjects: () => SYSTEM_NAMESPACES.map((namespace) => ({ metadata: { name: "default", namespace } })),
});
