import { factorOf, type Result } from "./report.ts";

const [LABELS, PLOT, ROW, TOP] = [400, 380, 24, 48];
const [LEAST, MOST] = [0.25, 16];

/** On a logarithmic scale, so that half as fast and twice as fast are as far from level. */
function xOf(factor: number): number {
  const clamped = Math.min(MOST, Math.max(LEAST, factor));
  return Math.round(LABELS + (PLOT * Math.log(clamped / LEAST)) / Math.log(MOST / LEAST));
}

/** Each result's factor as a bar, and its target as a tick. */
export function chartOf(results: readonly Result[]): string {
  const height = TOP + results.length * ROW + 8;
  const grid = [0.25, 0.5, 1, 2, 4, 8, 16].map(
    (factor) =>
      `<path d="M${xOf(factor)} ${TOP - 4}V${height - 8}" stroke="${factor === 1 ? "#57606a" : "#e4e7eb"}"/><text x="${xOf(factor)}" y="${TOP - 10}" text-anchor="middle" fill="#57606a">${factor}×</text>`,
  );
  const bars = results.map((result, i) => {
    const [factor, y] = [factorOf(result), TOP + i * ROW];
    const [from, to] = [Math.min(xOf(1), xOf(factor)), Math.max(xOf(1), xOf(factor))];
    return [
      `<text x="${LABELS - 12}" y="${y + 15}" text-anchor="end">${result.name.replaceAll("`", "")}</text>`,
      `<rect x="${from}" y="${y + 4}" width="${to - from}" height="15" fill="${factor >= result.target ? "#2f81f7" : "#d29922"}"/>`,
      `<path d="M${xOf(result.target)} ${y + 1}v21" stroke="#1f2328" stroke-width="2"/>`,
      `<text x="${Math.max(to, xOf(result.target)) + 6}" y="${y + 15}">${factor.toFixed(factor < 10 ? 1 : 0)}×</text>`,
    ].join("");
  });
  const width = LABELS + PLOT + 60;
  return `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" font-family="system-ui, sans-serif" font-size="12" fill="#1f2328">
<title>How many times better edgeplane is than kube-apiserver with etcd</title>
<rect width="${width}" height="${height}" fill="#fff"/>
<text x="12" y="18" font-weight="600">Times better than kube-apiserver with etcd. A tick is the target; amber misses it.</text>
${[...grid, ...bars].join("\n")}
</svg>
`;
}
