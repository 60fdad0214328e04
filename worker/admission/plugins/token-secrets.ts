import { ACCOUNT_TOKEN_TYPE, secrets } from "../../../apis/core/secrets.ts";
import { forbidden } from "../../../machinery/status.ts";
import type { AdmissionPlugin } from "../../contracts/admission.ts";

/** The server fills such a Secret with a token, which would take a provider with a claim on Secrets far beyond it. */
export const tokenSecrets: AdmissionPlugin = {
  name: "TokenSecrets",
  validate({ call, resource, name, object }) {
    if (
      call.viaExport &&
      resource.group === "" &&
      resource.kind === secrets.kind &&
      object?.type === ACCOUNT_TOKEN_TYPE
    )
      throw forbidden(resource, name, `a provider may not write a Secret of the type ${ACCOUNT_TOKEN_TYPE}`);
  },
};
