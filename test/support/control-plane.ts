import { spawn } from "node:child_process";
import { once } from "node:events";
import { scratchDir } from "./server.ts";
import { tool } from "./tools.ts";

export interface ControlPlane extends AsyncDisposable {
  /** The lines that both programs have logged so far. */
  log(): string[];
}

/** Unmodified kube-controller-manager and kube-scheduler, with their default controllers and leader election. */
export function startControlPlane(kubeconfig: string): ControlPlane {
  // Without a folder of its own, the controller manager would create one under /usr.
  const extras = { "kube-controller-manager": [`--flex-volume-plugin-dir=${scratchDir()}`], "kube-scheduler": [] };
  const programs = Object.entries(extras).map(([name, flags]) => {
    const child = spawn(tool(name), [`--kubeconfig=${kubeconfig}`, "--secure-port=0", ...flags], {
      stdio: ["ignore", "ignore", "pipe"],
    });
    const program = { child, output: "", closed: once(child, "close") };
    child.stderr.on("data", (chunk) => (program.output += chunk));
    return program;
  });
  return {
    log: () => programs.flatMap(({ output }) => output.split("\n")),
    async [Symbol.asyncDispose]() {
      for (const { child } of programs) child.kill("SIGKILL");
      await Promise.all(programs.map(({ closed }) => closed));
    },
  };
}
