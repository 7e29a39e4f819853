// Report: the share of the time that each promise held.

import { getAll, getPages, queryString } from "./api.js";
import { dayAndTime, length, now } from "./clock.js";
import { html, svg } from "./dom.js";
import { currentFilters, filterBar, filtered } from "./filters.js";
import { aside, figure, grid, loadLink, notice, section } from "./parts.js";
import { addressWith } from "./place.js";

/** @typedef {import("./api.js").ReportLine & {tags: string[], freshness: null}} Line */
/** @typedef {{from: string, to: string, domains: Line[], loads: Line[], scheduled: Set<string?>}} Report */

/** Rounded down, so that only a promise that always held reads 100. @param {number} share */
const percent = (share) => (share === 1 ? "100%" : `${(Math.floor(share * 10_000 + 1e-9) / 100).toFixed(2)}%`);

/** The period in tenths. The more of a tenth was stale, the taller its bar. @param {Line} line @param {number} worst */
function sparkline({ trend }, worst) {
  const bar = (/** @type {number?} */ share, /** @type {number} */ index) => {
    const height = share === null || share === 1 ? 2 : 4 + (14 * (1 - share)) / worst;
    const tone = share === null ? "none" : share === 1 ? "good" : "bad";
    return svg("rect", { class: tone, x: index * 8, width: 6, y: 18 - height, height });
  };
  const label = trend.map((share) => (share === null ? "none" : percent(share))).join(", ");
  return svg(
    "svg",
    { class: "sparkline", viewBox: "0 0 78 18", preserveAspectRatio: "none", role: "img", "aria-label": label },
    svg("title", {}, label),
    trend.map(bar),
  );
}

/** @param {Line} line */
function change({ held, held_before }) {
  const points = held_before === null ? 0 : 100 * (held - held_before);
  if (Math.abs(points) < 0.005) return aside(held_before === null ? "–" : "none");
  return html(
    "span",
    { class: points > 0 ? "good" : "bad" },
    `${points > 0 ? "+" : "−"}${Math.abs(points).toFixed(2)}`,
  );
}

/** @param {string} name @param {Line[]} lines @param {(line: Line) => Element} label */
function linesOf(name, lines, label) {
  const worst = lines
    .flatMap((line) => line.trend)
    .reduce((/** @type {number} */ most, share) => Math.max(most, 1 - (share ?? 1)), 0);
  return section(
    `By ${name.toLowerCase()}`,
    grid(name, lines, (line) => line.load ?? line.domain, [
      [name, "name", label],
      ["Held", "number", (line) => html("strong", {}, percent(line.held))],
      ["Change", "number", change],
      ["When stale", "prose", (line) => sparkline(line, worst)],
      ["Breaches", "number", (line) => figure(line.breaches)],
      ["Stale for", "number", (line) => (line.breaches > 0 ? length(line.stale_seconds) : aside("–"))],
      ["Longest", "number", (line) => (line.breaches > 0 ? length(line.longest_breach_seconds) : aside("–"))],
      ["Retries", "number", (line) => figure(line.retries)],
    ]),
  );
}

/** @param {Record<string, string>} parameters */
function periodBar({ from = "", to = "" }) {
  const today = dayAndTime(now());
  const firstOf = (/** @type {number} */ monthsAgo) =>
    new Date(Date.UTC(Number(today.slice(0, 4)), Number(today.slice(5, 7)) - 1 - monthsAgo)).toISOString().slice(0, 10);
  const preset = (/** @type {string} */ words, start = "", end = "") =>
    html(
      "a",
      {
        class: "choice",
        href: addressWith({ from: start, to: end }),
        "aria-current": start === from && end === to && "true",
      },
      words,
    );
  const day = (/** @type {string} */ words, /** @type {string} */ name, /** @type {string} */ value) =>
    html("label", {}, words, html("input", { type: "date", name, value, min: "1970-01-02", max: "9999-12-31" }));
  return html(
    "div",
    { class: "controls", "data-key": "period" },
    preset("Last 30 days"),
    preset("This month", firstOf(0)),
    preset("Last month", firstOf(1), firstOf(0)),
    day("From ", "from", from),
    day("Before ", "to", to),
    html(
      "a",
      { href: `api/v1/report${queryString({ from, to, format: "csv" })}`, download: "freshet-report.csv" },
      "Download CSV",
    ),
  );
}

/** @type {import("./app.js").View<Report>} */
export const reportView = {
  title: () => "Report",
  seconds: 60,
  reads: ["from", "to"],
  controls: (place) => periodBar(place.parameters),
  async read({ parameters: { from, to } }) {
    const [pages, current] = await Promise.all([getPages("report", { from, to }), getAll("loads")]);
    const filterable = (/** @type {Line} */ line) => ({ ...line, tags: [], freshness: null });
    return {
      ...pages[0],
      scheduled: new Set(current.map(({ load }) => load)),
      domains: pages[0].domains.map(filterable),
      loads: pages.flatMap((page) => page.items).map(filterable),
    };
  },
  show({ from, to, domains, loads, scheduled }, _isLive, place) {
    const shown = filtered(loads, (line) => [line.load], { ...currentFilters(), tag: "", state: "" });
    const shownDomains = domains.filter(({ domain }) => shown.some((line) => line.domain === domain));
    return [
      html("h1", {}, "How well promises held"),
      html(
        "p",
        { class: "aside" },
        `From ${dayAndTime(from)} to ${dayAndTime(to)}. Time paused or disabled does not count. Change is in points, against as long a period before.`,
      ),
      periodBar(place.parameters),
      filterBar(loads, ["domain", "owner"]),
      ...(shown.length === 0
        ? [notice(loads.length > 0 ? "No load matches." : "Nothing was promised in this period.")]
        : [
            linesOf("Domain", shownDomains, ({ domain }) => html("a", { href: addressWith({ domain }) }, domain)),
            linesOf("Load", shown, (line) =>
              scheduled.has(line.load) ? loadLink(line.load ?? "") : aside(`${line.load} (removed)`),
            ),
          ]),
    ];
  },
};
