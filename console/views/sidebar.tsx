import type { VNode } from "preact";
import { useEffect } from "preact/hooks";
import { authentication } from "../../client/index.ts";
import { pluralTitle, type Section, sectionsOf } from "../model/kinds.ts";
import { placesOf } from "../model/places.ts";
import { useLoaded } from "../state/requests.ts";
import { linkTo, listLink, navigate, resourceId, route } from "../state/route.ts";
import { forgetDeletedTenants, signOut, tokens } from "../state/sessions.ts";
import { useTenant } from "../state/tenant.ts";
import { switchTheme } from "../state/theme.ts";
import { Icon, type IconName } from "../ui/icon.tsx";
import { MODIFIER } from "./help.tsx";
import type { Overlay } from "./shell.tsx";

function Kinds({ section: { title, resources, isOpen } }: { section: Section }): VNode {
  const current = resources.find((resource) => resourceId(resource) === route.value.resource);
  return (
    <details open={isOpen || current !== undefined}>
      <summary>
        <span>{title}</span>
        <Icon name="chevron" />
      </summary>
      {resources.map((resource) => (
        <a
          key={resourceId(resource)}
          href={listLink(resource)}
          title={resourceId(resource)}
          aria-current={resource === current && "page"}
        >
          <span>{pluralTitle(resource)}</span>
        </a>
      ))}
    </details>
  );
}

function IconButton({ icon, label, onClick }: { icon: IconName; label: string; onClick(): void }): VNode {
  return (
    <button type="button" class="quiet" aria-label={label} title={label} onClick={onClick}>
      <Icon name={icon} />
    </button>
  );
}

export function Sidebar({ open }: { open(overlay: Overlay): void }): VNode {
  const { name, client, resources } = useTenant();
  const review = useLoaded(
    (signal) => client.resource(authentication.selfSubjectReviews).create({}, { signal }),
    [client],
  );
  useEffect(() => {
    document.querySelector(".sidebar [aria-current=page]")?.scrollIntoView({ block: "nearest" });
  }, [route.value.resource, resources.length]);
  useEffect(forgetDeletedTenants, [route.value.section, route.value.name]);
  const username = review.value?.status?.userInfo?.username;
  return (
    <aside class="sidebar">
      <div class="switcher">
        <span class="logo">
          <Icon name="layers" />
        </span>
        <select
          aria-label="Tenant"
          onFocus={forgetDeletedTenants}
          value={name}
          onChange={({ currentTarget }) => navigate(linkTo([currentTarget.value]))}
        >
          {[...tokens.value.keys()].map((tenant) => (
            <option key={tenant}>{tenant}</option>
          ))}
          <option value="">Sign in to another…</option>
        </select>
        <Icon name="switch" />
      </div>
      <button type="button" class="jump" onClick={() => open("palette")}>
        <Icon name="search" />
        Jump to…<kbd>{MODIFIER} K</kbd>
      </button>
      <nav aria-label="Main">
        {placesOf(name).map(({ section, label, icon }) => (
          <a key={section} href={linkTo([name, section])} aria-current={route.value.section === section && "page"}>
            <Icon name={icon} />
            {label}
          </a>
        ))}
        {sectionsOf(resources).map((section) => (
          <Kinds key={section.title} section={section} />
        ))}
      </nav>
      <footer>
        <span title={username}>{username}</span>
        <IconButton icon="keyboard" label="Keyboard shortcuts" onClick={() => open("help")} />
        <IconButton icon="theme" label="Switch theme" onClick={switchTheme} />
        <IconButton icon="leave" label="Sign out" onClick={() => signOut(name)} />
      </footer>
    </aside>
  );
}
