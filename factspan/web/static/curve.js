// The chart of confidence against the age of the evidence.

import { svg } from "./dom.js";
import { UNITS, counted, percent } from "./format.js";

const MARGIN = { left: 42, right: 12, top: 22, bottom: 24 };
const TICK_WIDTH = 60;

/** Ages in whole days, months or years, no more than `most` of them. */
function ticks(horizon, most) {
  const [name, size] = UNITS.find(([, size]) => horizon >= 2 * size);
  const least = horizon / size / most;
  const step = [1, 2, 5, 10, 20, 50].find((step) => step >= least) ?? 100 * Math.ceil(least / 100);
  const count = Math.floor(horizon / size / step);
  return Array.from({ length: count + 1 }, (_, i) => [i * step * size, i ? counted(i * step, name) : "new"]);
}

export function drawCurve(chart, { age, points }, confidence) {
  const { width, height } = chart.getBoundingClientRect();
  const [right, floor] = [width - MARGIN.right, height - MARGIN.bottom];
  const horizon = points.at(-1)[0];
  const x = (days) => MARGIN.left + (days / horizon) * (right - MARGIN.left);
  const y = (chance) => floor - chance * (floor - MARGIN.top);
  const line = points.map(([days, chance]) => `${x(days)},${y(chance)}`).join(" ");
  const anchor = (at) => (at > width - 36 ? "end" : "middle");
  const [here, level] = [x(age), y(confidence)];
  chart.replaceChildren(
    ...[0, 0.5, 1].flatMap((chance) => [
      svg("line", { class: "grid", x1: MARGIN.left, x2: right, y1: y(chance), y2: y(chance) }),
      svg("text", { x: MARGIN.left - 8, y: y(chance) + 4, "text-anchor": "end" }, percent(chance)),
    ]),
    ...ticks(horizon, Math.max(2, (right - MARGIN.left) / TICK_WIDTH)).map(([days, label]) =>
      svg("text", { x: x(days), y: height - 5, "text-anchor": anchor(x(days)) }, label),
    ),
    svg("polygon", { class: "area", points: `${x(0)},${floor} ${line} ${right},${floor}` }),
    svg("polyline", { class: "line", points: line }),
    svg("line", { class: "drop", x1: here, x2: here, y1: level, y2: floor }),
    svg("circle", { cx: here, cy: level, r: 5 }),
    svg("text", { class: "now", x: here + 6, y: level - 9 }, percent(confidence)),
  );
}
