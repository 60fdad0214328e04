import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { DiscoveredResource, KubeObject } from "../../../client/index.ts";
import { own } from "../../../machinery/json.ts";
import { pluralTitle } from "../../model/kinds.ts";
import { draftKey, readDraft } from "../../state/drafts.ts";
import { selectName, useLive } from "../../state/live.ts";
import { useLoaded } from "../../state/requests.ts";
import { useAllowed } from "../../state/rights.ts";
import { listLink, objectLink, parameter, resourceId, setParameters } from "../../state/route.ts";
import { TENANTS } from "../../state/sessions.ts";
import { useShortcuts } from "../../state/shortcuts.ts";
import { useTenant } from "../../state/tenant.ts";
import { Page } from "../../ui/page.tsx";
import { Connection, Empty, Notice, Pending, StaleNotice } from "../../ui/states.tsx";
import { EditObject } from "../editor/edit.tsx";
import { Consumers } from "./consumers.tsx";
import { DeleteDialog } from "./delete.tsx";
import { Events } from "./events.tsx";
import { Facts } from "./facts.tsx";
import { Failures } from "./failures.tsx";
import { History } from "./history.tsx";
import { Manifest } from "./manifest.tsx";
import { Relations } from "./relations.tsx";
import { TenantActions } from "./tenant-actions.tsx";

/** The kinds that have a tab of their own. */
const OWN_TABS: Readonly<Record<string, [id: string, label: string]>> = {
  "apiexports.apis.kcp.io": ["consumers", "Consumers"],
  "webhookcontrollers.controllers.edgeplane.dev": ["failures", "Failures"],
};
const TABS = Object.entries({ "": "YAML", events: "Events", relations: "Relations", history: "History" });

type Props = { resource: DiscoveredResource; namespace: string; name: string };

export function ObjectPage({ resource, namespace, name }: Props): VNode {
  const { client } = useTenant();
  const objects = client.resource(resource, resource.isNamespaced ? namespace || "default" : undefined);
  const live = useLive((options) => objects.watch({ ...options, fieldSelector: selectName(name) }), [client]);
  const [isDeleting, setIsDeleting] = useState(false);
  const tab = parameter("tab");
  const ownTab = own(OWN_TABS, resourceId(resource));
  const tabs = ownTab ? [...TABS, ownTab] : TABS;
  // Someone who may only get the object sees it all the same, without updates.
  const isUnwatched = live.state === "stopped";
  const fetched = useLoaded(
    async (signal) => (isUnwatched ? [await objects.getOrUndefined(name, { signal })] : undefined),
    [isUnwatched, tab],
    true,
  );
  const found = fetched.value ?? live.items;
  const object = found?.[0];

  const mayUpdate = useAllowed("update", resource, objects.namespace ?? "", name);
  const mayDelete = useAllowed("delete", resource, objects.namespace ?? "", name);
  const canEdit = object && mayUpdate && tab !== "edit";
  const canDelete = object && mayDelete && tab !== "edit";
  const isTenant = resourceId(resource) === resourceId(TENANTS);
  const show = (tab: string) => (): void => setParameters({ tab });
  useShortcuts(
    tab === "edit"
      ? {}
      : { ...Object.fromEntries(tabs.map(([id], i) => [i + 1, show(id)])), e: canEdit ? show("edit") : undefined },
  );

  function panel(current: KubeObject | undefined): VNode {
    if (tab === "history")
      return <History objects={objects} name={name} resourceVersion={current?.metadata.resourceVersion} />;
    if (!current) {
      const action = (
        <button type="button" onClick={show("history")}>
          See its history
        </button>
      );
      return (
        <Empty title={`This ${resource.kind} does not exist`} action={action}>
          It was deleted, or has not been created yet.
        </Empty>
      );
    }
    if (tab === ownTab?.[0])
      return tab === "consumers" ? <Consumers object={current} /> : <Failures object={current} />;
    if (tab === "events") return <Events about={current.metadata} />;
    if (tab === "relations") return <Relations resource={resource} metadata={current.metadata} />;
    return <Manifest object={current} />;
  }

  function content(): VNode {
    if (!found) return <Pending {...fetched} error={fetched.error ?? (isUnwatched ? undefined : live.error)} />;
    if (tab === "edit") return <EditObject objects={objects} object={object} onClose={show("")} />;
    return (
      <>
        {readDraft(draftKey()) && (
          <Notice tone="info">
            You have text for this object that is not saved.{" "}
            <button type="button" onClick={show("edit")}>
              Go on editing
            </button>
          </Notice>
        )}
        {object && isTenant && <TenantActions tenant={object} />}
        {object && <Facts object={object} />}
        <nav class="tabs" aria-label="Views of the object">
          {tabs.map(([id, label]) => (
            <a key={id} href={objectLink(resource, { name, namespace }, id)} aria-current={id === tab && "page"}>
              {label}
            </a>
          ))}
        </nav>
        {panel(object)}
      </>
    );
  }

  return (
    <Page
      title={name}
      parent={{ label: pluralTitle(resource), link: listLink(resource) }}
      badges={object?.metadata.deletionTimestamp && <span class="tag busy">Terminating</span>}
      actions={
        <>
          <Connection live={live} />
          {canDelete && (
            <button type="button" onClick={() => setIsDeleting(true)}>
              Delete
            </button>
          )}
          {canEdit && (
            <button type="button" class="primary" onClick={show("edit")}>
              Edit
            </button>
          )}
        </>
      }
    >
      <StaleNotice live={live} />
      {content()}
      {isDeleting && object && <DeleteDialog objects={objects} object={object} onClose={() => setIsDeleting(false)} />}
    </Page>
  );
}
