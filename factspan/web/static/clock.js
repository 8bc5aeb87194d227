// The date field and the slider, which show the same day.

import { $, html } from "./dom.js";
import { YEAR, spelled, toDay, toIso } from "./format.js";

const LABEL_WIDTH = 84;

export class Clock {
  #field = $("#date");
  #slider = $("#slider");
  #snapshots = [];
  #today;
  #moved;

  /** `moved` is called when the reader has chosen another day. */
  constructor(moved) {
    this.#moved = moved;
    this.#slider.addEventListener("input", () => this.#display(toIso(this.#slider.valueAsNumber)));
    this.#slider.addEventListener("change", moved);
    this.#slider.addEventListener("keydown", (event) => this.#jump(event));
    this.#field.addEventListener("change", () => this.day && this.choose(this.day));
    new ResizeObserver(() => this.#mark()).observe(this.#slider);
  }

  /** Null while the field is empty or half typed. */
  get day() {
    return (this.#field.validity.valid && this.#field.value) || null;
  }

  cover(snapshots, today) {
    const followsToday = this.day === this.#today;
    this.#snapshots = [...new Set(snapshots.map((snapshot) => snapshot.date))].sort();
    this.#today = today;
    this.show(followsToday ? today : (this.day ?? today));
  }

  show(iso) {
    const known = [...this.#snapshots, this.#today].map(toDay);
    const [first, last] = [Math.min(...known), Math.max(...known)];
    // Documents may be older than the first snapshot that holds them.
    const lead = Math.round(Math.max((last - first) / 10, 5 * YEAR - (last - first)));
    // The range only grows, so that the slider can go back to a day that was typed.
    this.#slider.min = Math.min(first - lead, toDay(iso), this.#slider.min || Infinity);
    this.#slider.max = Math.max(last, toDay(iso), this.#slider.max || -Infinity);
    this.#slider.value = toDay(iso);
    this.#display(iso);
    this.#mark();
  }

  choose(iso) {
    this.show(iso);
    this.#moved();
  }

  #display(iso) {
    if (this.#field.value !== iso) this.#field.value = iso; // setting it would interrupt typing
    this.#slider.setAttribute("aria-valuetext", spelled(iso));
  }

  #stops() {
    return [...new Set([...this.#snapshots, this.#today])].sort();
  }

  #jump(event) {
    if (event.key !== "PageUp" && event.key !== "PageDown") return;
    event.preventDefault();
    const stops = this.#stops();
    const next = event.key === "PageUp" ? stops.find((s) => s > this.day) : stops.findLast((s) => s < this.day);
    if (next) this.choose(next);
  }

  /** Every snapshot has a mark, and as many as have room have a label, the latest first. */
  #mark() {
    if (!this.#today) return;
    const { min, max, clientWidth } = this.#slider;
    let labelled = Infinity;
    const marks = this.#stops().reverse().map((iso) => {
      const at = (toDay(iso) - min) / (max - min);
      const room = (labelled - at) * clientWidth >= LABEL_WIDTH;
      if (room) labelled = at;
      const snapshot = this.#snapshots.includes(iso);
      const name = iso === this.#today ? "Today" : spelled(iso);
      const attributes = {
        type: "button",
        tabindex: -1,
        class: snapshot ? "snapshot" : "",
        title: snapshot ? `Snapshot of ${spelled(iso)}` : name,
        "--at": at,
        onclick: () => this.choose(iso),
      };
      return html("button", attributes, room ? name : "");
    });
    $("#marks").replaceChildren(...marks);
  }
}
