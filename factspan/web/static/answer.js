// An answer of /explain, and the periods of /timeline, on the page.

import { drawCurve } from "./curve.js";
import { $, html } from "./dom.js";
import { duration, percent, spelled, toDay } from "./format.js";

const HUES = 4;
const MEMORY = "closed-book";
let shown;

const redraw = () => shown?.decay && drawCurve($("#curve"), shown.decay, shown.confidence);
new ResizeObserver(redraw).observe($("#decay"));

export function showAnswer(answer) {
  shown = answer;
  $("#result").hidden = false;
  $("#result").classList.toggle("abstained", answer.abstained);
  // Where the passage is all that there is to say, the sentence would repeat it.
  const onlyPassage = answer.answer === null && answer.evidence;
  $("#sentence").textContent = onlyPassage ? "This is the closest passage." : answer.sentence;
  $("#standing").replaceChildren(...standing(answer));
  showEvidence(answer);
  showDecay(answer);
  showCandidates(answer);
}

function standing({ answer, abstained, reason, confidence, calibrated, as_of, target }) {
  const figure = `${percent(confidence)} confident${calibrated ? "" : " (not calibrated)"}`;
  return [
    abstained && html("span", { class: "flag" }, `Abstained: ${reason}`),
    answer !== null && html("span", { id: "confidence" }, bar(confidence), figure),
    html("span", {}, `${target ? `about ${spelled(target)}, ` : ""}asked as of ${spelled(as_of)}`),
  ].filter(Boolean);
}

const bar = (after, before = 1) => html("span", { class: "bar", "--before": before, "--after": after });

/** The text in pieces, with the answer marked where it stands as whole words. */
function highlighted(text, answer) {
  if (!answer) return [text];
  const literal = answer.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  const whole = text.search(new RegExp(`(?<![\\p{L}\\p{N}])${literal}(?![\\p{L}\\p{N}])`, "u"));
  const start = whole >= 0 ? whole : text.indexOf(answer);
  if (start < 0) return [text];
  return [text.slice(0, start), html("mark", {}, answer), text.slice(start + answer.length)];
}

function showEvidence({ answer, evidence }) {
  $("#evidence").hidden = !evidence && answer === null;
  $("#passage").hidden = !evidence;
  if (!evidence) {
    $("#source").textContent = "None: this comes from the closed-book model's memory.";
    return;
  }
  const { id, title, snapshot, date, text } = evidence;
  $("#passage").replaceChildren(...highlighted(text, answer));
  const facts = [title && title !== id && id, spelled(date), snapshot !== date && `snapshot ${snapshot}`];
  $("#source").replaceChildren(html("cite", {}, title || id), ["", ...facts.filter(Boolean)].join(" · "));
}

function showDecay({ decay, confidence }) {
  $("#decay").hidden = !decay;
  if (!decay) return;
  const [[, fresh], [horizon, last]] = [decay.points[0], decay.points.at(-1)];
  const steps = [
    `${percent(fresh)} when new`,
    decay.age && `${percent(confidence)} at ${duration(decay.age)}`,
    `${percent(last)} after ${duration(horizon)}`,
  ];
  $("#decay-note").textContent = `${steps.filter(Boolean).join(", ")}.`;
  redraw();
}

function showCandidates({ candidates, retrieved, route }) {
  $("#candidates").hidden = !candidates.length;
  const rows = candidates.map(({ answer, source, date, confidence, adjusted }) => {
    const origin = source === MEMORY ? ", memory" : source === date ? "" : `, snapshot ${source}`;
    return html(
      "tr",
      {},
      html("th", { scope: "row" }, html("bdi", {}, answer), " ", html("small", {}, spelled(date) + origin)),
      html("td", { class: "bars" }, bar(adjusted, confidence)),
      html("td", { class: "figure" }, percent(confidence)),
      html("td", { class: "figure" }, percent(adjusted)),
    );
  });
  $("#candidates tbody").replaceChildren(...rows);
  $("#route").textContent = `${retrieved ? "Looked up" : "Not looked up"}: ${route}.`;
}

/** Without `periods`, only the note is shown. `choose` is given the first day of a period that is picked. */
export function showTimeline(note, periods = [], choose = null) {
  const answers = [...new Set(periods.filter((p) => !p.abstained).map((p) => p.answer).reverse())];
  const hue = (period) => (period.abstained ? "unknown" : `hue-${answers.indexOf(period.answer) % HUES}`);
  const days = ({ start, end }) => toDay(end ?? shown.as_of) - toDay(start) + 1;
  $("#band").replaceChildren(...periods.map((p) => html("span", { class: hue(p), "--days": days(p) })));
  const items = periods.map((period) => {
    const { start, end, answer, abstained } = period;
    const dates = end ? `${spelled(start)} – ${spelled(end)}` : `from ${spelled(start)}`;
    const label = [html("bdi", {}, abstained ? "not known" : answer), " ", html("small", {}, dates)];
    return html("li", { class: hue(period) }, html("button", { onclick: () => choose(start) }, ...label));
  });
  $("#periods").replaceChildren(...items);
  $("#timeline-note").textContent = note;
}
