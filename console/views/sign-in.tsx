import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { hasReason } from "../../client/index.ts";
import { sleep } from "../../client/timing.ts";
import { ROOT_TENANT } from "../../machinery/root-token.ts";
import { arrivalFailure } from "../state/arrival.ts";
import { leaveForProvider, providersOf } from "../state/oidc.ts";
import { useAction, useLoaded } from "../state/requests.ts";
import { linkTo, navigate, route } from "../state/route.ts";
import { enterFromRoot, lapsed, signIn, tokens } from "../state/sessions.ts";
import { Icon } from "../ui/icon.tsx";
import { Notice, Refusal } from "../ui/states.tsx";

const TYPING_MS = 400;

/** Shown in place of any view of a tenant without a token, so that a link leads on to its view afterwards. */
export function SignIn(): VNode {
  const linked = route.value.tenant;
  const [tenant, setTenant] = useState(linked || "default");
  const token = useRef<HTMLInputElement>(null);
  const { run, isBusy, error } = useAction();
  useEffect(() => {
    document.title = "Sign in · edgeplane";
    token.current?.focus();
  }, []);

  const { value: providers = [] } = useLoaded(
    async (signal) => {
      // Not for every letter that is typed.
      await sleep(tenant === linked ? 0 : TYPING_MS, signal);
      return tenant && !signal.aborted ? providersOf(tenant, signal) : [];
    },
    [tenant],
  );

  function open(signingIn: () => Promise<void>): void {
    void run(async () => {
      await signingIn();
      if (tenant !== linked) navigate(linkTo([tenant]));
    });
  }
  function onSubmit(event: Event): void {
    event.preventDefault();
    open(() => signIn(tenant, token.current?.value.trim() ?? ""));
  }

  return (
    <main class="sign-in">
      <form class="card" onSubmit={onSubmit}>
        <span class="logo">
          <Icon name="layers" />
        </span>
        <h1>Sign in to edgeplane</h1>
        {linked && lapsed.value === linked && !error && (
          <Notice tone="busy">Your token has expired or was revoked. Any text that you had not saved is kept.</Notice>
        )}
        <label>
          Tenant
          <input
            required
            autocapitalize="off"
            spellcheck={false}
            value={tenant}
            onInput={({ currentTarget }) => setTenant(currentTarget.value.trim())}
          />
        </label>
        <label>
          Token
          <input
            ref={token}
            required
            type="password"
            autocomplete="off"
            pattern="\s*[!-~]+\s*"
            title="A bearer token"
          />
        </label>
        <Refusal
          error={
            hasReason(error, "Unauthorized")
              ? `The tenant "${tenant}" does not accept this token.`
              : (error ?? arrivalFailure.value)
          }
        />
        <button type="submit" class="primary" aria-busy={isBusy}>
          Sign in
        </button>
        {providers.map((provider) => (
          <button
            key={provider.issuer}
            type="button"
            onClick={() =>
              run(() => leaveForProvider(tenant, provider, tenant === linked ? location.href : linkTo([tenant])))
            }
          >
            Continue with {new URL(provider.issuer).host}
          </button>
        ))}
        {tokens.value.has(ROOT_TENANT) && tenant !== ROOT_TENANT && (
          <button type="button" onClick={() => open(() => enterFromRoot(tenant))}>
            Enter with a token from root
          </button>
        )}
        <p class="hint">
          The token stays in this tab. This prints the one in your kubeconfig:
          <code>{"kubectl config view --minify --raw -o jsonpath='{..token}'"}</code>
        </p>
      </form>
      {tokens.value.size > 0 && (
        <nav class="hint" aria-label="Signed in">
          Signed in to{" "}
          {[...tokens.value.keys()].map((name) => (
            <a key={name} class="tag" href={linkTo([name])}>
              {name}
            </a>
          ))}
        </nav>
      )}
    </main>
  );
}
