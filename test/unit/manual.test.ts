import { existsSync, globSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import * as v from "valibot";
import { expect, test } from "vitest";
import { optionsPage } from "../../scripts/generate-options.ts";
import { ROOT } from "../support/process.ts";

const PAGES = globSync(["*.md", "docs/*.md", "examples/*/*.md", "test/*/*.md"], { cwd: ROOT });
const read = (page: string) => readFileSync(join(ROOT, page), "utf8");
const proseOf = (markdown: string) => markdown.replace(/^ *```.*?^ *```$/gms, "");

/** As GitHub makes them from headings. */
function anchorsOf(markdown: string) {
  return [...proseOf(markdown).matchAll(/^#+ (.+)$/gm)].map(([, heading = ""]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );
}

function linksOf(markdown: string) {
  const links = proseOf(markdown).matchAll(/\]\(([^)\s]+)\)|^\[[^\]]+\]: (\S+)$/gm);
  return [...links].map(([, inline, defined]) => inline ?? defined ?? "").filter((link) => !/^https?:/.test(link));
}

function deadLinksIn(page: string, markdown = read(page)) {
  return linksOf(markdown).filter((link) => {
    const [path, anchor] = link.split("#");
    const target = path ? join(dirname(page), path) : page;
    return !existsSync(join(ROOT, target)) || (anchor !== undefined && !anchorsOf(read(target)).includes(anchor));
  });
}

test("every relative link and anchor in the manual resolves", () => {
  expect(PAGES.flatMap((page) => deadLinksIn(page).map((link) => `${page}: ${link}`))).toEqual([]);
});

test("a missing file and a missing heading are dead links", () => {
  const markdown = "[a](cel.md#limits) [b](cel.md#nothing) [c](nothing.md) [d](#nothing)\n\n[e]: ../nothing.ts";
  expect(deadLinksIn("docs/cel.md", markdown)).toEqual(["cel.md#nothing", "nothing.md", "#nothing", "../nothing.ts"]);
});

test("the README leads to every page of the manual", () => {
  const linked = linksOf(read("README.md"));
  expect(PAGES.filter((page) => page.startsWith("docs/") && !linked.includes(page))).toEqual([]);
});

test("docs/options.md is what `node scripts/generate-options.ts` writes", () => {
  expect(read("docs/options.md")).toBe(optionsPage());
});

test("an option cannot be left without a description", () => {
  expect(() => optionsPage({ quiet: v.optional(v.boolean()) })).toThrow("the option quiet has no description");
});
