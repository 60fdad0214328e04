import { column } from "../../machinery/columns.ts";
import { defineResource } from "../define.ts";
import type { PodTemplate } from "../generated/core.v1.ts";
import { showSelector } from "../shared/columns.ts";
import { withTemplateDefaults } from "./pod/defaults.ts";
import { withoutGatedTemplateFields } from "./pod/gated-fields.ts";
import { validateTemplate } from "./pod/validate-spec.ts";
import { podWarnings } from "./pod/warnings.ts";
import { containerColumns } from "./pod/workload-columns.ts";

export const podTemplates = defineResource<PodTemplate>({
  group: "",
  kind: "PodTemplate",
  names: { plural: "podtemplates" },
  scope: "Namespaced",

  defaults: (object) => ({ ...object, template: withTemplateDefaults(object.template) }),
  prepareCreate: withoutGatedTemplateFields,
  prepareUpdate: withoutGatedTemplateFields,
  validate: ({ template }) => validateTemplate(template, "template"),
  warnings: ({ metadata, template }, previous) =>
    metadata.generation === previous?.metadata.generation ? [] : podWarnings(template, "template."),
  generationOf: ({ template }) => template,
  returnsDeleted: true,

  columns: [
    ...containerColumns<PodTemplate>(({ template }) => template, {}),
    column("Pod Labels", ({ template }) => showSelector({ matchLabels: template.metadata.labels })),
  ],
});
