import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { route } from "../state/route.ts";
import { clientFor, tokens } from "../state/sessions.ts";
import { Shell } from "./shell.tsx";
import { SignIn } from "./sign-in.tsx";

export function App(): VNode {
  const { tenant } = route.value;
  const token = tokens.value.get(tenant);
  const client = useMemo(() => clientFor(tenant), [tenant, token]);
  return token ? <Shell key={token} name={tenant} client={client} /> : <SignIn key={tenant} />;
}
