import { signingRequests } from "../../../apis/certificates/index.ts";
import { signatureFault } from "../../../apis/certificates/signature.ts";
import { parseRequest } from "../../../apis/certificates/x509.ts";
import type { CertificateSigningRequest } from "../../../apis/generated/certificates.v1.ts";
import { invalid } from "../../../machinery/field-errors.ts";
import { deepEqual } from "../../../machinery/json.ts";
import { forbidden, invalidObject } from "../../../machinery/status.ts";
import { MASTERS } from "../../auth/rbac/access.ts";
import { isAllowed } from "../../auth/rbac/authorize.ts";
import type { AdmissionPlugin, AdmissionRequest } from "../../contracts/admission.ts";

const CLIENT_SIGNER = "kubernetes.io/kube-apiserver-client";

/** The right is granted on `signers`, by a signer's name or for its whole domain. */
function assertMay(verb: "approve" | "sign", { call, resource, name, previous }: AdmissionRequest): void {
  const { signerName } = (previous as CertificateSigningRequest).spec;
  const names = [signerName, `${signerName.split("/", 1)}/*`];
  if (names.some((signer) => isAllowed(call, { verb, group: resource.group, plural: "signers", name: signer }))) return;
  throw forbidden(resource, name, `user not permitted to ${verb} requests with signerName "${signerName}"`);
}

async function assertSigned({ resource, name, object }: AdmissionRequest): Promise<void> {
  const { request } = (object as CertificateSigningRequest).spec;
  const fault = await signatureFault(parseRequest(request));
  if (fault) throw invalidObject(resource, name, [invalid("spec.request", request, fault)]);
}

/** The part of a request's validation that has to wait for WebCrypto. */
export const certificateSignature: AdmissionPlugin = {
  name: "CertificateSignature",
  validate: (request) =>
    request.resource === signingRequests && request.operation === "CREATE" ? assertSigned(request) : undefined,
};

export const certificateApproval: AdmissionPlugin = {
  name: "CertificateApproval",
  validate(request) {
    if (request.resource === signingRequests && request.subresource === "approval") assertMay("approve", request);
  },
};

export const certificateSigning: AdmissionPlugin = {
  name: "CertificateSigning",
  validate(request) {
    const { resource, subresource, object, previous } = request;
    if (resource === signingRequests && subresource === "status" && !deepEqual(object?.status, previous?.status))
      assertMay("sign", request);
  },
};

/** Nobody may ask for a client certificate that no role can restrain. */
export const certificateSubjectRestriction: AdmissionPlugin = {
  name: "CertificateSubjectRestriction",
  validate({ operation, resource, name, object }) {
    if (resource !== signingRequests || operation !== "CREATE") return;
    const { signerName, request } = (object as CertificateSigningRequest).spec;
    if (signerName === CLIENT_SIGNER && parseRequest(request).organizations.includes(MASTERS))
      throw forbidden(resource, name, `use of ${CLIENT_SIGNER} signer with ${MASTERS} group is not allowed`);
  },
};
