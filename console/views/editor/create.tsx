import type { VNode } from "preact";
import type { DiscoveredResource, Json } from "../../../client/index.ts";
import { encodeYaml } from "../../../machinery/codecs/yaml-encode.ts";
import { own } from "../../../machinery/json.ts";
import { pluralTitle } from "../../model/kinds.ts";
import { listLink, navigate, objectLink, parameter, resourceId } from "../../state/route.ts";
import { Page } from "../../ui/page.tsx";
import { Editor } from "./editor.tsx";

const labels = { app: "example" };
const podSpec = { containers: [{ name: "main", image: "nginx" }] };

/** The least that is valid, for the kinds that are most often made by hand. */
const STARTERS: Readonly<Record<string, Record<string, Json>>> = {
  configmaps: { data: { key: "value" } },
  secrets: { stringData: { key: "value" } },
  pods: { spec: podSpec },
  services: { spec: { selector: labels, ports: [{ port: 80 }] } },
  "deployments.apps": {
    spec: { replicas: 1, selector: { matchLabels: labels }, template: { metadata: { labels }, spec: podSpec } },
  },
};

function starterText(resource: DiscoveredResource, namespace: string): string {
  const { apiVersion, kind, isNamespaced } = resource;
  const head = encodeYaml({
    apiVersion,
    kind,
    metadata: { name: "example", namespace: isNamespaced ? namespace : undefined },
  });
  const body = own(STARTERS, resourceId(resource));
  return body ? head + encodeYaml(body) : head;
}

export function CreatePage({ resource }: { resource: DiscoveredResource }): VNode {
  const namespace = parameter("namespace") || "default";
  const back = listLink(resource);
  return (
    <Page title={`New ${resource.kind}`} parent={{ label: pluralTitle(resource), link: back }}>
      <Editor
        resource={resource}
        namespace={namespace}
        start={{ text: starterText(resource, namespace) }}
        onSaved={(ref, { metadata }) => navigate(objectLink(ref, metadata))}
        onCancel={() => navigate(back)}
      />
    </Page>
  );
}
