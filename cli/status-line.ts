const TERMINAL_MS = 100;
const LOG_MS = 5000;

/** Prints a line that stays, while other work may be showing a status line. */
export function printAbove(text: string): void {
  process.stderr.write(`${process.stderr.isTTY ? "\r\x1b[K" : ""}${text}\n`);
}

/** Shows how far some work is, on standard error. A terminal sees one line change; a log gets a line now and then. */
export class StatusLine {
  readonly #timer: NodeJS.Timeout;

  constructor(text: () => string) {
    const { stderr } = process;
    const show = (): boolean => stderr.write(stderr.isTTY ? `\r\x1b[K${text()}` : `${text()}\n`);
    this.#timer = setInterval(show, stderr.isTTY ? TERMINAL_MS : LOG_MS).unref();
  }

  end(): void {
    clearInterval(this.#timer);
    if (process.stderr.isTTY) process.stderr.write("\r\x1b[K");
  }
}
