/** Prints rows in columns, as kubectl does. Cells may hold anyone's text, so no control character reaches the terminal. */
export function printRows(rows: readonly (readonly string[])[]): void {
  const widths = rows.reduce<number[]>(
    (most, cells) => cells.map(({ length }, at) => Math.max(length, most[at] ?? 0)),
    [],
  );
  for (const cells of rows) {
    const padded = cells.map((cell, at) => cell.replace(/\p{C}/gu, "?").padEnd(widths[at] ?? 0));
    console.log(padded.join("   ").trimEnd());
  }
}
