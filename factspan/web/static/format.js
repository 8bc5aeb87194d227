// Dates are ISO strings or whole days since 1970, always in UTC, so that no time zone shifts them.

const DAY = 86_400_000;
export const YEAR = 365.25;
export const UNITS = [["year", YEAR], ["month", YEAR / 12], ["day", 1]];

export const toDay = (iso) => Date.parse(iso) / DAY;
export const toIso = (day) => new Date(day * DAY).toISOString().slice(0, 10);

/** "20 Feb 2021", or "Feb 2021" and "2021" for dates known less exactly. */
export function spelled(iso) {
  const [, month, day] = iso.split("-");
  const parts = { year: "numeric", month: month && "short", day: day && "numeric", timeZone: "UTC" };
  return new Date(iso).toLocaleDateString("en-GB", parts).replaceAll(" ", "\u00a0");
}

export const counted = (count, noun) => `${count.toLocaleString("en")}\u00a0${noun}${count === 1 ? "" : "s"}`;

export function duration(days) {
  const [name, size] = UNITS.find(([, size]) => days >= 1.5 * size) ?? UNITS.at(-1);
  return counted(Math.round(days / size), name);
}

export const percent = (chance) => `${Math.round(100 * chance)}%`;
