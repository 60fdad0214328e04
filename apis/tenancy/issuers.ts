import { type FieldErrors, invalid } from "../../machinery/field-errors.ts";
import type { Schema } from "../../machinery/schema/schema.ts";
import type { Issuer } from "../../machinery/tenant.ts";

export type { Issuer };

/** No HMAC: an issuer's keys are public. */
export const ISSUER_ALGORITHMS = [
  "RS256",
  "RS384",
  "RS512",
  "PS256",
  "PS384",
  "PS512",
  "ES256",
  "ES384",
  "ES512",
  "EdDSA",
];

const MAX_ISSUERS = 8;
const MAX_ENTRIES = 32;
const MAX_TEXT_LENGTH = 1024;
const MAX_CA_LENGTH = 32 * 1024;

function text(description: string, minLength = 1): Schema {
  return { type: "string", minLength, maxLength: MAX_TEXT_LENGTH, description };
}

export const ISSUERS_SCHEMA: Schema = {
  description: "OpenID Connect providers whose ID tokens the tenant accepts.",
  type: "array",
  maxItems: MAX_ISSUERS,
  "x-kubernetes-list-type": "map",
  "x-kubernetes-list-map-keys": ["url"],
  items: {
    type: "object",
    required: ["url", "audiences"],
    properties: {
      url: text("The https URL that tokens have as their iss claim. Discovery starts from it."),
      audiences: {
        type: "array",
        minItems: 1,
        maxItems: MAX_ENTRIES,
        items: text("A token must be for one of these."),
      },
      publicClientId: text(
        "One of the audiences: a client without a secret, with which the console and kubectl sign users in.",
      ),
      certificateAuthority: {
        type: "string",
        maxLength: MAX_CA_LENGTH,
        description: "PEM. Default: the public authorities.",
      },
      algorithms: {
        type: "array",
        minItems: 1,
        maxItems: MAX_ENTRIES,
        items: { type: "string", enum: ISSUER_ALGORITHMS },
        description: "The signatures to accept. Default: all of them.",
      },
      usernameClaim: text("The claim that names the user. Default: sub."),
      usernamePrefix: text('Goes before the name. Default: the URL and "#", or nothing for the claim email.', 0),
      groupsClaim: text("The claim that lists the user's groups."),
      groupsPrefix: text("Goes before each group.", 0),
      uidClaim: text("The claim that holds the user's UID."),
      requiredClaims: {
        type: "object",
        maxProperties: MAX_ENTRIES,
        additionalProperties: text("The value that the claim must have.", 0),
      },
    },
  },
};

/** What the schema cannot say. Call it only on issuers that fit the schema. */
export function* validateIssuers(issuers: readonly Issuer[], field: string): FieldErrors {
  for (const [index, issuer] of issuers.entries()) {
    const { url, certificateAuthority } = issuer;
    const at = `${field}[${index}]`;
    if (!/^https:\/\/[^/@?#\s]+(\/[^?#\s]*)?$/.test(url) || !URL.canParse(url))
      yield invalid(`${at}.url`, url, "must be an https URL without credentials, query or fragment");
    if (certificateAuthority && !certificateAuthority.includes("-----BEGIN CERTIFICATE-----"))
      yield invalid(`${at}.certificateAuthority`, "<omitted>", "must hold certificates as PEM");
    if (issuer.publicClientId && !issuer.audiences.includes(issuer.publicClientId))
      yield invalid(`${at}.publicClientId`, issuer.publicClientId, "must be one of the audiences");
    for (const prefix of ["usernamePrefix", "groupsPrefix"] as const) {
      if (issuer[prefix]?.startsWith("system:"))
        yield invalid(`${at}.${prefix}`, issuer[prefix], 'may not start with "system:"');
    }
  }
}
