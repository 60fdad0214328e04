import { messageOf } from "../../machinery/text.ts";

/** Gathers what is wrong with the options, so that one attempt reports all of it. */
export class Faults {
  readonly lines: string[];

  constructor(earlier: readonly string[] = []) {
    this.lines = [...earlier];
  }

  add(line: string): void {
    this.lines.push(line);
  }

  /** Each line of what `attempt` throws becomes a fault that begins with `label`. */
  async check<T>(label: string, attempt: () => T | Promise<T>): Promise<T | undefined> {
    try {
      return await attempt();
    } catch (error) {
      for (const line of messageOf(error).split("\n")) this.add(label + line);
      return undefined;
    }
  }
}
