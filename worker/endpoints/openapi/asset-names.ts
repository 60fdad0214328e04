// The static files that the build leaves for OpenAPI.

export const DESCRIPTIONS_ASSET = "openapi/descriptions.json";

/** By type, then by field. A type's own description is under the empty name. */
export type Descriptions = Record<string, Record<string, string | undefined> | undefined>;

/** A digest of the build. Clients keep a document for good under its hash, so a new release must change every hash. */
export const BUILD_ID_ASSET = "openapi/build-id";
