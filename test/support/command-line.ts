import { expect } from "vitest";
import { run } from "./process.ts";
import { scratchDir } from "./server.ts";
import { tool } from "./tools.ts";

export type Command = (line: string) => Promise<string>;

/** Runs a tool with a home of its own, expects it to succeed, and returns what it printed. Spaces part the arguments. */
export function commandLine(name: string, kubeconfig: string): Command {
  const [program, home] = [tool(name), scratchDir()];
  return async (line) => {
    const { code, stdout, stderr } = await run(program, line.split(" "), {
      env: { KUBECONFIG: kubeconfig, HOME: home },
    });
    expect(code, `${name} ${line}: ${stderr}`).toBe(0);
    return stdout.trim();
  };
}
