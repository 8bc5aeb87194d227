// Keeps the form, the link and the answer in step. The link's question is in its fragment, which is never sent.

import { showAnswer, showTimeline } from "./answer.js";
import { call, remember } from "./api.js";
import { Clock } from "./clock.js";
import { $ } from "./dom.js";
import { counted } from "./format.js";

const SETTLE_MS = 250;
let latest = new AbortController();
let settling;

const clock = new Clock(() => {
  clearTimeout(settling);
  if (!linked().question) return;
  latest.abort();
  settling = setTimeout(() => go(linked().question, "replaceState"), SETTLE_MS);
});

function linked() {
  const fields = new URLSearchParams(location.hash.slice(1));
  return { question: fields.get("q") ?? "", as_of: fields.get("as_of") || null };
}

function go(question, how) {
  clearTimeout(settling);
  history[how](null, "", `#${new URLSearchParams({ q: question, as_of: clock.day ?? "" })}`);
  load();
}

function followLink() {
  clearTimeout(settling);
  $("#question").value = linked().question;
  load(true);
}

/** Shows what the link asks for. Whatever was still being fetched is dropped, so it cannot arrive late. */
async function load(moveClock = false) {
  latest.abort();
  const { signal } = (latest = new AbortController());
  const asked = linked();
  const fetched = async (route, body) => {
    const result = await call(route, body, signal);
    signal.throwIfAborted();
    return result;
  };
  $("#problem").hidden = true;
  $("#welcome").hidden = Boolean(asked.question);
  $("#result").hidden ||= !asked.question;
  $("main").ariaBusy = true;
  try {
    const [snapshots, { today }] = await Promise.all([fetched("snapshots"), fetched("health")]);
    showCorpus(snapshots, today);
    if (asked.question) {
      const answer = await fetched("explain", asked);
      if (moveClock || !clock.day) clock.show(answer.as_of);
      showAnswer(answer);
      $("#timeline").hidden = !snapshots.length;
      if (snapshots.length) loadTimeline(fetched("timeline", asked), signal);
    }
  } catch (error) {
    if (signal.aborted) return;
    showProblem(error);
  }
  $("main").ariaBusy = false;
}

async function loadTimeline(coming, signal) {
  showTimeline("Reading the answer at each date…");
  try {
    const periods = await coming;
    const note = periods.length
      ? "Each date is when the documents first say so, not when the fact changed."
      : "The documents give no answer at any date up to this one.";
    showTimeline(note, periods, (day) => {
      $("#slider").focus({ preventScroll: true }); // the button is about to be replaced
      clock.choose(day);
    });
  } catch (error) {
    if (!signal.aborted) showTimeline(error.message);
  }
}

function showCorpus(snapshots, today) {
  $("#unlock").hidden = true;
  $("#ask").hidden = false;
  $("#corpus").textContent = snapshots.length
    ? counted(snapshots.length, "snapshot")
    : "No documents: add some with factspan index add";
  clock.cover(snapshots, today);
}

function showProblem({ message, status }) {
  const locked = status === 401;
  $("#result").hidden = true;
  $("#unlock").hidden = !locked;
  $("#ask").hidden = locked;
  $("#problem").hidden = locked && !$("#token").value;
  $("#problem span").textContent = locked ? "That is not the token." : message;
  $("#retry").hidden = status < 500;
  if (locked) $("#token").select();
}

$("#ask").addEventListener("submit", (event) => {
  event.preventDefault();
  const question = $("#question").value;
  go(question, question === linked().question ? "replaceState" : "pushState");
});

$("#unlock").addEventListener("submit", (event) => {
  event.preventDefault();
  remember($("#token").value);
  load(true).then(() => $("#question").focus());
});

$("#share").addEventListener("click", async ({ target }) => {
  try {
    await navigator.clipboard.writeText(location.href);
    target.textContent = "Copied";
    setTimeout(() => (target.textContent = "Copy link"), 2000);
  } catch {
    prompt("Copy this link:", location.href); // browsers keep the clipboard from pages on plain HTTP
  }
});

document.addEventListener("keydown", (event) => {
  if (event.key === "/" && !event.target.matches("#question, #token, #date")) {
    event.preventDefault();
    $("#question").focus();
    $("#question").select();
  }
});

$("#retry").addEventListener("click", () => load(true));
addEventListener("popstate", followLink);
followLink();
if (!linked().question) $("#question").focus(); // on a phone, a keyboard would cover a shared answer
