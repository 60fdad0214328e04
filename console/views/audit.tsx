import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Client, DiscoveredResource } from "../../client/index.ts";
import type { AuditEvent, AuditEventList } from "../../machinery/audit.ts";
import { encodeYaml } from "../../machinery/codecs/yaml-encode.ts";
import { qualified } from "../../machinery/object.ts";
import { formatCount } from "../model/cells.ts";
import { useLoaded } from "../state/requests.ts";
import { parameter, resourceId } from "../state/route.ts";
import { useTenant } from "../state/tenant.ts";
import { Yaml } from "../ui/code.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { ChosenParameter, NamespacePicker, TypedParameter } from "../ui/filters.tsx";
import { type Column, Grid, textColumn } from "../ui/grid.tsx";
import { Page } from "../ui/page.tsx";
import { Empty, Pending } from "../ui/states.tsx";

const EVENTS_TO_A_PAGE = 500;
/** The server applies these, so they search the whole trail. */
const FILTERS = ["namespace", "verb", "code", "user", "resource", "name"];
const VERBS = ["create", "update", "patch", "delete", "deletecollection", "get", "list", "watch"];

function actorOf({ user, impersonatedUser }: AuditEvent): string {
  return (user.username ?? "unauthenticated") + (impersonatedUser ? ` as ${impersonatedUser.username}` : "");
}

function resourceOf({ objectRef: ref, requestURI }: AuditEvent): string {
  return ref
    ? qualified(ref.resource, ref.apiGroup ?? "") + (ref.subresource ? `/${ref.subresource}` : "")
    : requestURI;
}

function objectOf({ objectRef }: AuditEvent): string {
  return [objectRef?.namespace, objectRef?.name].filter(Boolean).join("/");
}

function Outcome({ event: { responseStatus, requestURI } }: { event: AuditEvent }): VNode {
  const { code = 0, reason } = responseStatus ?? {};
  const isDryRun = /[?&]dryRun=/.test(requestURI);
  return (
    <span class={`status ${code < 400 ? "good" : code < 500 ? "busy" : "bad"}`}>
      {code} {reason} {isDryRun && <span class="faint">dry run</span>}
    </span>
  );
}

const timeFormat = new Intl.DateTimeFormat(undefined, {
  month: "short",
  day: "numeric",
  hour: "2-digit",
  minute: "2-digit",
  second: "2-digit",
  hourCycle: "h23",
});

const COLUMNS: readonly Column<AuditEvent>[] = [
  {
    name: "Time",
    width: 140,
    order: ({ stageTimestamp }) => Date.parse(stageTimestamp),
    cell: ({ stageTimestamp: time }) => <time dateTime={time}>{timeFormat.format(new Date(time))}</time>,
  },
  textColumn("User", 160, actorOf),
  textColumn("Verb", 80, ({ verb }) => verb),
  textColumn("Resource", 220, resourceOf),
  textColumn("Object", 200, objectOf),
  {
    name: "Result",
    width: 160,
    order: ({ responseStatus }) => responseStatus?.code ?? 0,
    cell: (event) => <Outcome event={event} />,
  },
];

async function readTrail(
  client: Client,
  filters: Record<string, string>,
  pages: number,
  signal: AbortSignal,
): Promise<{ events: AuditEvent[]; hasOlder: boolean }> {
  const events: AuditEvent[] = [];
  let token: string | undefined;
  for (let page = 0; page === 0 || (token && page < pages); page++) {
    const query = { ...filters, limit: EVENTS_TO_A_PAGE, continue: token };
    const { items, metadata } = await client.request<AuditEventList>("/audit", { query, signal });
    events.push(...items);
    token = metadata.continue;
  }
  return { events, hasOlder: Boolean(token) };
}

/** The trail knows a resource by its plural. People also type its kind, its singular or a short name. */
function auditedName(resources: readonly DiscoveredResource[], typed: string): string {
  const name = typed.toLowerCase();
  if (resources.some(({ plural }) => plural === name)) return name;
  const found = resources.find(({ kind, shortNames = [] }) => [kind.toLowerCase(), ...shortNames].includes(name));
  return found ? resourceId(found) : name;
}

export function Audit(): VNode {
  const { client, resources } = useTenant();
  const [pages, setPages] = useState(1);
  const [opened, setOpened] = useState<AuditEvent>();
  const filters = Object.fromEntries(FILTERS.map((name) => [name, parameter(name)]));
  filters.resource = auditedName(resources, parameter("resource"));
  const trail = useLoaded((signal) => readTrail(client, filters, pages, signal), [pages, ...Object.values(filters)]);
  const close = (): void => setOpened(undefined);

  function content(): VNode {
    if (!trail.value) return <Pending {...trail} />;
    if (!trail.value.events.length)
      return (
        <Empty icon="list" title="No requests found">
          The trail holds the recent requests that the tenant's audit policy records.
        </Empty>
      );
    return (
      <Grid<AuditEvent>
        label="Audit trail"
        columns={COLUMNS}
        rows={trail.value.events}
        keyOf={({ auditID, stage, stageTimestamp }) => auditID + stage + stageTimestamp}
        onOpen={setOpened}
      />
    );
  }
  return (
    <Page
      title="Audit trail"
      badges={
        trail.value && (
          <span class="tag count">
            {formatCount(trail.value.events.length)}
            {trail.value.hasOlder && "+"}
          </span>
        )
      }
      actions={
        <>
          {trail.value?.hasOlder && (
            <button type="button" onClick={() => setPages(pages + 1)}>
              Load older
            </button>
          )}
          <button type="button" aria-busy={trail.isLoading} onClick={trail.reload}>
            Refresh
          </button>
        </>
      }
    >
      <div class="toolbar">
        <NamespacePicker />
        <ChosenParameter name="verb" label="Verb" any="All verbs" choices={VERBS} />
        <ChosenParameter name="code" label="Result" any="All results" choices={["2xx", "4xx", "401", "403", "5xx"]} />
        <TypedParameter name="user" label="User" />
        <TypedParameter name="resource" label="Resource" />
        <TypedParameter name="name" label="Name" />
      </div>
      {content()}
      {opened && (
        <Dialog label="Audit event" class="audit-event" onClose={close}>
          <h2>
            {opened.verb} {resourceOf(opened)} {objectOf(opened)}
          </h2>
          <div class="scroller">
            <Yaml text={encodeYaml(opened).trimEnd()} />
          </div>
          <div class="actions">
            <button type="button" onClick={close}>
              Close
            </button>
          </div>
        </Dialog>
      )}
    </Page>
  );
}
