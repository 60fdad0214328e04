import { hash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { bundle, DIST, emit, ROOT } from "./output.ts";

const FOLDER = "assets/console";
const FONTS = ["inter", "jetbrains-mono"];

/** The page, and the files that it names. */
export async function buildConsole(): Promise<void> {
  await bundle({
    entryPoints: { console: "console/main.tsx", style: "console/styles/index.css", icon: "console/icon.svg" },
    outdir: join("dist", FOLDER),
    loader: { ".woff2": "file", ".svg": "copy" },
    minify: true,
  });
  const page = readFileSync(join(ROOT, "console/index.html"), "utf8").replace(
    /\/console\/_\/([\w.]+)/g,
    (url, name) => `${url}?v=${hash("sha256", readFileSync(join(DIST, FOLDER, name))).slice(0, 12)}`,
  );
  emit(join(FOLDER, "index.html"), page);
  // The fonts' licence asks to travel with them.
  const licences = FONTS.map((font) => readFileSync(join(ROOT, "node_modules/@fontsource-variable", font, "LICENSE")));
  emit(join(FOLDER, "font-licences.txt"), licences.join("\n\n"));
}
