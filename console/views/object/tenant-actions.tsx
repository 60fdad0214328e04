import type { VNode } from "preact";
import { valueAt } from "../../../machinery/json.ts";
import type { KubeObject } from "../../../machinery/object.ts";
import { administratorKubeconfig, saveAs, snapshotOf } from "../../model/tenant-files.ts";
import { useAction } from "../../state/requests.ts";
import { linkTo, navigate } from "../../state/route.ts";
import { enterFromRoot, TENANTS } from "../../state/sessions.ts";
import { useTenant } from "../../state/tenant.ts";
import { Refusal } from "../../ui/states.tsx";

/** What an operator does with one tenant, besides editing and deleting it. */
export function TenantActions({ tenant }: { tenant: KubeObject }): VNode {
  const { client } = useTenant();
  const { run, isBusy, error } = useAction();
  const { name = "" } = tenant.metadata;
  const isSuspended = valueAt(tenant.spec, ["suspended"]) === true;
  const actions: Record<string, () => Promise<unknown>> = {
    Enter: () => enterFromRoot(name).then(() => navigate(linkTo([name]))),
    "Get kubeconfig": async () => saveAs(`${name}.kubeconfig`, await administratorKubeconfig(name)),
    "Back up": async () => saveAs(`${name}.snapshot`, await snapshotOf(client, name)),
    [isSuspended ? "Resume" : "Suspend"]: () =>
      client.resource(TENANTS).mergePatch(name, { spec: { suspended: !isSuspended } }),
  };
  return (
    <>
      <div class="toolbar">
        {Object.entries(actions).map(([label, work]) => (
          <button key={label} type="button" disabled={isBusy} onClick={() => run(work)}>
            {label}
          </button>
        ))}
        <span class="hint">A backup holds the tenant's Secrets unencrypted.</span>
      </div>
      <Refusal error={error} />
    </>
  );
}
