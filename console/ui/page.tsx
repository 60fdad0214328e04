import type { ComponentChildren, VNode } from "preact";
import { useEffect } from "preact/hooks";
import { route } from "../state/route.ts";
import { Icon } from "./icon.tsx";

type Props = {
  title: string;
  parent?: { label: string; link: string };
  /** Beside the title. */
  badges?: ComponentChildren;
  actions?: ComponentChildren;
  children: ComponentChildren;
};

export function Page({ title, parent, badges, actions, children }: Props): VNode {
  useEffect(() => {
    document.title = `${title} · ${route.value.tenant} · edgeplane`;
  }, [title]);
  return (
    <>
      <header class="page-header">
        {parent && (
          <nav aria-label="Breadcrumb">
            <a href={parent.link}>{parent.label}</a>
            <Icon name="chevron" />
          </nav>
        )}
        <h1 title={title}>{title}</h1>
        {badges}
        <div class="actions">{actions}</div>
      </header>
      {children}
    </>
  );
}
