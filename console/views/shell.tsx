import type { VNode } from "preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { apiextensions, type Client, customResource, type DiscoveredResource } from "../../client/index.ts";
import { draftKey, readDraft } from "../state/drafts.ts";
import { isSuspension, useLive } from "../state/live.ts";
import { useLoaded } from "../state/requests.ts";
import { linkTo, parameter, resourceId, route } from "../state/route.ts";
import { useShortcuts } from "../state/shortcuts.ts";
import { TenantContext, useTenant } from "../state/tenant.ts";
import { Empty, Notice, Pending } from "../ui/states.tsx";
import { Audit } from "./audit.tsx";
import { CreatePage } from "./editor/create.tsx";
import { StrandedDraft } from "./editor/stranded.tsx";
import { Help } from "./help.tsx";
import { ObjectPage } from "./object/page.tsx";
import { Overview } from "./overview.tsx";
import { Palette } from "./palette.tsx";
import { ResourceList } from "./resource-list.tsx";
import { Sidebar } from "./sidebar.tsx";
import { Tenants } from "./tenants.tsx";
import { UsageRanking } from "./usage.tsx";

export type Overlay = "palette" | "help";

async function browsable(client: Client, signal: AbortSignal): Promise<DiscoveredResource[]> {
  const { resources } = await client.discover(signal);
  return resources.filter(({ isPreferred, verbs }) => isPreferred && verbs.includes("list"));
}

function View(): VNode {
  const { tenant, section, resource: id, name } = route.value;
  const resource = useTenant().resources.find((each) => resourceId(each) === id);
  if (section === "") return <Overview />;
  if (section === "tenants") return <Tenants />;
  if (section === "usage") return <UsageRanking />;
  if (section === "audit") return <Audit />;
  if (resource && section === "create") return <CreatePage key={id} resource={resource} />;
  if (resource && section === "browse") {
    const namespace = parameter("namespace");
    if (!name) return <ResourceList key={id} resource={resource} />;
    return <ObjectPage key={`${id}/${namespace}/${name}`} resource={resource} namespace={namespace} name={name} />;
  }
  const draft = readDraft(draftKey());
  if (draft) return <StrandedDraft text={draft.text}>This tenant no longer serves "{id}".</StrandedDraft>;
  return (
    <Empty
      title="Nothing is here"
      action={
        <a class="button" href={linkTo([tenant])}>
          Go to the overview
        </a>
      }
    >
      {id ? `This tenant does not serve "${id}".` : "The console has no such page."}
    </Empty>
  );
}

/** A binding brings kinds, as a CRD does. */
const API_BINDINGS = customResource({
  apiVersion: "apis.kcp.io/v1alpha2",
  kind: "APIBinding",
  plural: "apibindings",
  isNamespaced: false,
});

/** Everything around the views of one tenant. */
export function Shell({ name, client }: { name: string; client: Client }): VNode {
  const definitions = useLive(
    (options) => client.resource(apiextensions.customResourceDefinitions).watchMetadata(options),
    [client],
  );
  const bindings = useLive((options) => client.resource(API_BINDINGS).watchMetadata(options), [client]);
  const customKinds = [definitions, bindings]
    .flatMap(({ items = [] }) => items.map(({ metadata }) => metadata.resourceVersion))
    .join();
  const discovery = useLoaded(
    (signal) => browsable(client, signal),
    [client, customKinds, definitions.state === "live"],
    true,
  );
  const tenant = useMemo(() => {
    const versions = definitions.items?.map(({ metadata }) => [metadata.name, metadata.resourceVersion] as const);
    return { name, client, resources: discovery.value ?? [], definitions: new Map(versions) };
  }, [client, discovery.value, customKinds]);

  const [overlay, setOverlay] = useState<Overlay>();
  const close = (): void => setOverlay(undefined);
  useShortcuts({ "mod+k": () => setOverlay("palette"), "?": () => setOverlay("help") });

  // As on a real page, the next Tab after following a link starts at the content.
  const main = useRef<HTMLElement>(null);
  const { section, resource, name: object } = route.value;
  useEffect(() => {
    if (!main.current?.contains(document.activeElement)) main.current?.focus();
  }, [section, resource, object]);

  return (
    <TenantContext.Provider value={tenant}>
      <div class="shell">
        <Sidebar open={setOverlay} />
        <main ref={main} tabIndex={-1}>
          {discovery.value && discovery.error !== undefined && !isSuspension(discovery.error) && (
            <Notice tone="busy">
              The list of kinds could not be refreshed.{" "}
              <button type="button" onClick={discovery.reload}>
                Try again
              </button>
            </Notice>
          )}
          {discovery.value ? <View /> : <Pending {...discovery} />}
        </main>
      </div>
      {overlay === "palette" && <Palette onClose={close} />}
      {overlay === "help" && <Help onClose={close} />}
    </TenantContext.Provider>
  );
}
