// The resources that are served, and what a write to one of them passes through.

import { boundExports, boundSchemas } from "../../apis/kcp/bound.ts";
import { tenants } from "../../apis/tenancy/index.ts";
import { ADMIT_ALL, createAdmission } from "../admission/chain.ts";
import { configuredPlugins, pluginsWith } from "../admission/index.ts";
import { quotaReservation } from "../admission/quota/index.ts";
import { createRecount, type Recount } from "../admission/quota/recount.ts";
import { createBoundResolver } from "../apiextensions/bound-resolver.ts";
import { createExportedResolver } from "../apiextensions/exported-resolver.ts";
import { createCrdResolver } from "../apiextensions/resolver.ts";
import { SharedSchemas } from "../apiextensions/shared-schemas.ts";
import { assertAllowed } from "../auth/rbac/authorize.ts";
import type { Admission } from "../contracts/admission.ts";
import type { Catalog } from "../contracts/catalog.ts";
import { hasJurisdiction } from "../platform/stubs.ts";
import { BuiltinResolver } from "../registry/builtin.ts";
import { createCatalog } from "../registry/catalog.ts";
import type { Registry } from "../registry/index.ts";
import { createRegistry } from "../registry/index.ts";
import { createJobsFor, type JobsFor } from "../registry/triggers.ts";
import { assertGranted } from "../sharing/access.ts";
import { sharingAdmission } from "../sharing/admission.ts";
import { createExportResolver } from "../sharing/catalog.ts";
import type { SharingParts } from "../sharing/parts.ts";
import { providerRules } from "../sharing/provider-rules.ts";
import { tenantAdmission } from "../tenancy/admission.ts";
import { nameReservation, tenantReservation } from "../tenancy/creation.ts";
import type { Base } from "./base.ts";

export interface Registries {
  readonly builtin: BuiltinResolver;
  readonly catalog: Catalog;
  /** What a provider sees of its consumers. */
  readonly exportCatalog: Catalog;
  readonly admission: Admission;
  readonly registry: Registry;
  /** Skips admission, for what the server writes itself. */
  readonly unadmitted: Registry;
  readonly jobsFor: JobsFor;
  readonly recount: Recount;
  readonly sharing: SharingParts;
}

export function wireRegistries(base: Base): Registries {
  const { env, options, resources, plugins: added, controllers, egress, clusters, directory, runJob } = base;
  const builtin = new BuiltinResolver(resources);
  const sharedSchemas = new SharedSchemas();
  const catalog = createCatalog([
    builtin,
    createBoundResolver(resources, egress, sharedSchemas),
    createCrdResolver([...resources, boundExports, boundSchemas], egress),
  ]);
  const exportCatalog = createCatalog([
    createExportResolver(catalog, createCatalog([builtin, createExportedResolver(egress, sharedSchemas)])),
  ]);

  const jobsFor = createJobsFor(controllers, catalog);
  const registryWith = (admission: Admission): Registry =>
    createRegistry({
      catalog,
      admission,
      jobsFor,
      runJob,
      authorizeCreate: (call, { resource: { group, plural }, namespace, name }) =>
        (call.isInternal && !call.viaExport) ||
        (call.viaExport ? assertGranted : assertAllowed)(call, { verb: "create", group, plural, namespace, name }),
    });
  const unadmitted = registryWith(ADMIT_ALL);
  const recount = createRecount(catalog, unadmitted);
  const tenantRules = tenantAdmission({
    clusters,
    resources,
    hasJurisdiction: (name) => hasJurisdiction(env.STORE, name),
  });
  const sharing = {
    tenants: directory,
    builtin: resources,
    catalog,
    registry: unadmitted,
    jobsFor,
    publicUrl: options.publicUrl,
  };
  const sharingRules = [sharingAdmission(sharing), providerRules(directory, egress, configuredPlugins)];
  const [reserveQuota, reserveTenant] = [quotaReservation(recount), tenantReservation(options.tenantsPerCreator)];
  const admission = createAdmission(
    catalog,
    pluginsWith(egress, [tenantRules, ...sharingRules, ...added, nameReservation]),
    (write) => (write.resource === tenants ? reserveTenant(write) : reserveQuota(write)),
  );
  const registry = registryWith(admission);

  return { builtin, catalog, exportCatalog, admission, registry, unadmitted, jobsFor, recount, sharing };
}
