// biome-ignore-all lint/a11y/useFocusableInteractive: the input keeps the focus, and names the active option
// biome-ignore-all lint/a11y/useKeyWithClickEvents: the input handles the keys for its options
import type { VNode } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { pluralTitle, sectionsOf } from "../model/kinds.ts";
import { placesOf } from "../model/places.ts";
import { linkTo, listLink, navigate } from "../state/route.ts";
import { signOut, tokens } from "../state/sessions.ts";
import { type OpenTenant, useTenant } from "../state/tenant.ts";
import { switchTheme } from "../state/theme.ts";
import { Dialog } from "../ui/dialog.tsx";
import { matching } from "../ui/filters.tsx";
import { Icon } from "../ui/icon.tsx";

type Command = { readonly label: string; readonly detail: string; readonly aliases?: readonly string[]; run(): void };

function commandsOf({ name, resources }: OpenTenant): Command[] {
  const go = (link: string) => (): void => navigate(link);
  return [
    ...placesOf(name).map(({ section, label }) => ({ label, detail: "Page", run: go(linkTo([name, section])) })),
    ...sectionsOf(resources)
      .flatMap((section) => section.resources)
      .map((resource) => ({
        label: pluralTitle(resource),
        detail: resource.apiVersion,
        aliases: [resource.singular, resource.plural, ...resource.shortNames],
        run: go(listLink(resource)),
      })),
    ...[...tokens.value.keys()]
      .filter((tenant) => tenant !== name)
      .map((tenant) => ({ label: tenant, detail: "Tenant", run: go(linkTo([tenant])) })),
    { label: "Switch theme", detail: "Command", aliases: ["dark", "light"], run: switchTheme },
    { label: "Sign out", detail: "Command", run: () => signOut(name) },
  ];
}

/** A name as kubectl takes it comes first, then labels that start with the text. */
function search(commands: readonly Command[], text: string): Command[] {
  const wanted = text.trim().toLowerCase();
  const rank = ({ label, aliases }: Command): number =>
    aliases?.includes(wanted) ? 0 : label.toLowerCase().startsWith(wanted) ? 1 : 2;
  return matching(commands, wanted, ({ label, detail, aliases = [] }) =>
    [label, detail, ...aliases].join(" "),
  ).toSorted((a, b) => rank(a) - rank(b));
}

export function Palette({ onClose }: { onClose(): void }): VNode {
  const [{ text, active }, setState] = useState({ text: "", active: 0 });
  const found = search(commandsOf(useTenant()), text);
  useLayoutEffect(() => {
    document.getElementById(`command-${active}`)?.scrollIntoView({ block: "nearest" });
  });

  function choose(command: Command | undefined): void {
    if (!command) return;
    onClose();
    command.run();
  }
  function onKeyDown(event: KeyboardEvent): void {
    const step = event.key === "ArrowDown" ? 1 : event.key === "ArrowUp" ? -1 : 0;
    if (step) setState({ text, active: (active + step + found.length) % found.length });
    else if (event.key === "Enter") choose(found[active]);
    else return;
    event.preventDefault();
  }

  return (
    <Dialog label="Jump to" class="palette" onClose={onClose}>
      <label class="search">
        <Icon name="search" />
        <input
          role="combobox"
          aria-label="Jump to"
          aria-expanded
          aria-controls="commands"
          aria-activedescendant={`command-${active}`}
          placeholder="Jump to a kind, a tenant or a command"
          spellcheck={false}
          value={text}
          onInput={({ currentTarget }) => setState({ text: currentTarget.value, active: 0 })}
          onKeyDown={onKeyDown}
        />
        <kbd>Esc</kbd>
      </label>
      <div id="commands" role="listbox" tabIndex={-1} aria-label="Matches">
        {found.map((command, i) => (
          <div
            key={command.label + command.detail}
            id={`command-${i}`}
            role="option"
            aria-selected={i === active}
            onClick={() => choose(command)}
          >
            {command.label}
            <small>{command.detail}</small>
          </div>
        ))}
      </div>
      {!found.length && <p class="hint">Nothing matches.</p>}
    </Dialog>
  );
}
