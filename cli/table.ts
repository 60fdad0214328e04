/** Anyone's text, without the control characters that a terminal would obey. */
export function printable(line: string): string {
  return line.replace(/\p{C}/gu, "?");
}

/** Prints rows in columns, as kubectl does. */
export function printRows(rows: readonly (readonly string[])[]): void {
  const widths = rows.reduce<number[]>(
    (most, cells) => cells.map(({ length }, at) => Math.max(length, most[at] ?? 0)),
    [],
  );
  for (const cells of rows) {
    const padded = cells.map((cell, at) => printable(cell).padEnd(widths[at] ?? 0));
    console.log(padded.join("   ").trimEnd());
  }
}
