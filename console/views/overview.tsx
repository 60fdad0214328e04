import type { VNode } from "preact";
import { hasReason } from "../../client/index.ts";
import { own } from "../../machinery/json.ts";
import { formatCount } from "../model/cells.ts";
import { pluralTitle, sectionsOf } from "../model/kinds.ts";
import { ownKubeconfig, saveAs } from "../model/tenant-files.ts";
import { GAUGES, type Usage } from "../model/usage.ts";
import { useAction, useLoaded } from "../state/requests.ts";
import { listLink, resourceId } from "../state/route.ts";
import { useTenant } from "../state/tenant.ts";
import { Meter } from "../ui/meter.tsx";
import { Page } from "../ui/page.tsx";
import { Empty, Pending, Refusal } from "../ui/states.tsx";

function Figures({ usage }: { usage: Usage }): VNode {
  const stored = sectionsOf(useTenant().resources)
    .flatMap(({ resources }) => resources)
    .map((resource) => ({ resource, count: own(usage.resources, resourceId(resource)) ?? 0 }))
    .filter(({ count }) => count > 0);
  return (
    <div class="scroller padded">
      <h2>Usage</h2>
      <div class="tiles">
        {GAUGES.map((gauge) => (
          <div key={gauge.figure} class="tile card">
            {gauge.label}
            <span>
              <strong>{gauge.format(usage[gauge.figure])}</strong>
              <span class="faint"> of {gauge.format(usage.limits[gauge.figure])}</span>
            </span>
            <Meter gauge={gauge} usage={usage} />
          </div>
        ))}
      </div>
      <h2>What it holds</h2>
      <div class="tiles">
        {stored.map(({ resource, count }) => (
          <a key={resourceId(resource)} class="tile card" href={listLink(resource)}>
            {pluralTitle(resource)}
            <strong>{formatCount(count)}</strong>
          </a>
        ))}
      </div>
    </div>
  );
}

export function Overview(): VNode {
  const { client, name } = useTenant();
  const download = useAction();
  const usage = useLoaded((signal) => client.request<Usage>("/usage", { signal }), [client]);
  function content(): VNode {
    if (usage.value) return <Figures usage={usage.value} />;
    if (!hasReason(usage.error, "Forbidden")) return <Pending {...usage} />;
    return (
      <Empty icon="layers" title="Choose a kind to begin">
        Your role does not show this tenant's usage.
      </Empty>
    );
  }
  return (
    <Page
      title="Overview"
      actions={
        <>
          <button
            type="button"
            onClick={() => download.run(async () => saveAs(`${name}.kubeconfig`, await ownKubeconfig(name)))}
          >
            Get kubeconfig
          </button>
          <button type="button" aria-busy={usage.isLoading} onClick={usage.reload}>
            Refresh
          </button>
        </>
      }
    >
      <Refusal error={download.error} />
      {content()}
    </Page>
  );
}
