import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { KubeObject } from "../../../client/index.ts";
import { encodeYaml } from "../../../machinery/codecs/yaml-encode.ts";
import { withMetadata } from "../../../machinery/object.ts";
import { Yaml } from "../../ui/code.tsx";
import { Concealed } from "./secrets.tsx";

export function Manifest({ object }: { object: KubeObject }): VNode {
  const [showsManagers, setShowsManagers] = useState(false);
  const [copied, setCopied] = useState("");
  const text = useMemo(
    () => encodeYaml(showsManagers ? object : withMetadata(object, { managedFields: undefined })),
    [object, showsManagers],
  );
  return (
    <Concealed type={object}>
      <div class="manifest">
        <div class="actions">
          <label class="check">
            <input type="checkbox" checked={showsManagers} onChange={() => setShowsManagers(!showsManagers)} />
            Managed fields
          </label>
          <button type="button" onClick={() => navigator.clipboard.writeText(text).then(() => setCopied(text))}>
            {copied === text ? "Copied" : "Copy"}
          </button>
        </div>
        <section class="scroller" aria-label="YAML">
          <Yaml text={text.replace(/\n$/, "")} />
        </section>
      </div>
    </Concealed>
  );
}
