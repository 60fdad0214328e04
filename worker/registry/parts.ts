import type { Admission } from "../contracts/admission.ts";
import type { Call, RunJob } from "../contracts/call.ts";
import type { Catalog } from "../contracts/catalog.ts";
import type { Target } from "./target.ts";
import type { JobsFor } from "./triggers.ts";

/** What the generic verbs are made with. */
export interface RegistryParts {
  readonly catalog: Catalog;
  readonly admission: Admission;
  readonly jobsFor: JobsFor;
  readonly runJob: RunJob;
  /** Throws unless the caller may create the object, which a PUT or an apply was not asked about. */
  authorizeCreate(call: Call, target: Target): void;
}
