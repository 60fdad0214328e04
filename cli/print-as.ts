import { dump } from "js-yaml";

export function printAs(format: "yaml" | "json", value: unknown): void {
  process.stdout.write(format === "json" ? `${JSON.stringify(value, null, 2)}\n` : dump(value, { lineWidth: -1 }));
}
