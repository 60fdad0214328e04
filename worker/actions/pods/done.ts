import { respondStatus } from "../../endpoints/respond.ts";
import type { Exchange } from "../../exchange.ts";

export function respondDone({ request }: Exchange): Response {
  return respondStatus(request, { kind: "Status", apiVersion: "v1", metadata: {}, status: "Success", code: 201 });
}
