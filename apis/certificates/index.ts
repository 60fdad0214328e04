import { age, column, humanDuration } from "../../machinery/columns.ts";
import { type FieldErrors, invalid, required, tooLong } from "../../machinery/field-errors.ts";
import { dnsLabel, dnsSubdomain } from "../../machinery/names.ts";
import type { Resource, WriteContext } from "../../machinery/resource.ts";
import { defineResource } from "../define.ts";
import type { CertificateSigningRequest, CertificateSigningRequestSpec } from "../generated/certificates.v1.ts";
import { NONE } from "../shared/columns.ts";
import { all, among, distinct, each, holds, needs, shape } from "../shared/combinators.ts";
import { faultsOf } from "./der.ts";
import { approval, hasCondition, status } from "./status.ts";
import { parseRequest } from "./x509.ts";

const MAX_DOMAIN_LENGTH = 253;
const MAX_SIGNER_LENGTH = 571;
const MIN_SECONDS = 600;
const USAGES =
  "signing,digital signature,content commitment,key encipherment,key agreement,data encipherment,cert sign,crl sign,encipher only,decipher only,any,server auth,client auth,code signing,email protection,s/mime,ipsec end system,ipsec tunnel,ipsec user,timestamping,ocsp signing,microsoft sgc,netscape sgc";

function* validateSignerName(name: string, field: string): FieldErrors {
  if (!name) return yield required(field);
  if (name === "kubernetes.io/legacy-unknown")
    return yield invalid(field, name, "the legacy signerName is not allowed via this API version");
  const [domain = "", path, extra] = name.split("/", 3);
  if (path === undefined || extra !== undefined)
    return yield invalid(
      field,
      name,
      "must be a fully qualified domain and path of the form 'example.com/signer-name'",
    );
  if (domain.length > MAX_DOMAIN_LENGTH) yield tooLong(field, MAX_DOMAIN_LENGTH);
  if (domain.split(".").some((label) => dnsLabel(label).length))
    yield invalid(field, domain, "each part of the domain must be a DNS label");
  if (!domain.includes("."))
    yield invalid(field, domain, "should be a domain with at least two segments separated by dots");
  if (path.split(".").some((part) => dnsSubdomain(part).length))
    yield invalid(field, path, "each part of the path must be a DNS subdomain");
  if (name.length > MAX_SIGNER_LENGTH) yield tooLong(field, MAX_SIGNER_LENGTH);
}

/** The request's signature is checked in admission, since that cannot be done synchronously. */
const requestSpec = shape<CertificateSigningRequestSpec>(
  {
    usages: all(
      each(among(...USAGES.split(","))),
      distinct((usage) => usage),
    ),
    signerName: validateSignerName,
    expirationSeconds: holds(
      (seconds) => seconds >= MIN_SECONDS,
      "may not specify a duration less than 600 seconds (10 minutes)",
    ),
  },
  needs("usages"),
  ({ request }, field) =>
    faultsOf(() => parseRequest(request)).map((fault) => invalid(`${field}.request`, request, fault)),
);

function prepareCreate(request: CertificateSigningRequest, { user }: WriteContext): CertificateSigningRequest {
  const { username, uid, groups, extra } = user;
  return { ...request, spec: { ...request.spec, username, uid, groups, extra } };
}

function describeState(request: CertificateSigningRequest): string {
  const decision = ["Denied", "Approved"].find((type) => hasCondition(request, type)) ?? "Pending";
  return `${decision}${hasCondition(request, "Failed") ? ",Failed" : ""}${request.status.certificate ? ",Issued" : ""}`;
}

export const signingRequests = defineResource<CertificateSigningRequest>({
  group: "certificates.k8s.io",
  kind: "CertificateSigningRequest",
  names: { plural: "certificatesigningrequests", short: ["csr"] },
  scope: "Cluster",
  subresources: { approval, status },

  nameRule: () => [],
  resetFields: [["spec"], ["status"]],
  prepareCreate,
  prepareUpdate: (next, { spec }) => ({ ...next, spec }),
  validate: ({ spec }, previous) => (previous ? [] : requestSpec(spec, "spec")),

  fields: { "spec.signerName": ({ spec }) => spec.signerName },
  columns: [
    age,
    column("SignerName", ({ spec }) => spec.signerName),
    column("Requestor", ({ spec }) => spec.username ?? ""),
    column("RequestedDuration", ({ spec: { expirationSeconds: seconds } }) =>
      seconds ? humanDuration(seconds * 1000) : NONE,
    ),
    column("Condition", describeState),
  ],
});

export const resources: Resource[] = [signingRequests];
