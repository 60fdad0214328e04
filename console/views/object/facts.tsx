import type { ComponentChildren, VNode } from "preact";
import type { KubeObject } from "../../../client/index.ts";
import { isObject, type Json, valueAt } from "../../../machinery/json.ts";
import { cellText } from "../../model/cells.ts";
import { Age } from "../../ui/time.tsx";

/** The YAML has the rest. */
const MAX_TAGS = 8;

function Fact({ name, children }: { name: string; children: ComponentChildren }): VNode | null {
  const isEmpty = !children || (Array.isArray(children) && !children.length);
  return isEmpty ? null : (
    <div>
      <dt>{name}</dt>
      <dd>{children}</dd>
    </div>
  );
}

function tags(texts: readonly string[]): VNode[] {
  const shown = texts.length > MAX_TAGS ? [...texts.slice(0, MAX_TAGS), `+${texts.length - MAX_TAGS}`] : texts;
  return shown.map((text) => (
    <span key={text} class="tag" title={text}>
      {text}
    </span>
  ));
}

export function Facts({ object }: { object: KubeObject }): VNode {
  const { namespace, creationTimestamp, resourceVersion, labels = {}, finalizers = [] } = object.metadata;
  const conditions = valueAt(object as Json, ["status", "conditions"]);
  const holding = (Array.isArray(conditions) ? conditions : [])
    .filter(isObject)
    .filter(({ status }) => status === "True");
  return (
    <dl class="facts">
      <Fact name="Namespace">{namespace}</Fact>
      <Fact name="Created">
        <Age time={creationTimestamp} suffix=" ago" />
      </Fact>
      <Fact name="Revision">{resourceVersion}</Fact>
      <Fact name="Conditions">{tags(holding.map(({ type }) => cellText(type)))}</Fact>
      <Fact name="Labels">{tags(Object.entries(labels).map((pair) => pair.join("=")))}</Fact>
      <Fact name="Finalizers">{tags(finalizers)}</Fact>
    </dl>
  );
}
