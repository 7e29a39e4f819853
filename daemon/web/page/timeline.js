// Timeline: the last day's runs and the next day's forecast on one axis, with the pools' use beneath.

import { get, getAll, getPages } from "./api.js";
import { dayAndTime, length, now } from "./clock.js";
import { html, svg } from "./dom.js";
import { filterBar, filtered } from "./filters.js";
import { textsOf } from "./now.js";
import { aside, countOf, icon, inWords, loadLink, notice, toneOf } from "./parts.js";
import { addressOf } from "./place.js";

/** @typedef {import("./api.js").Lane & {from: number}} Lane */
/** @typedef {{from: string, step_seconds: number, pools: import("./api.js").Pool[]}} Pools */
/** @typedef {{loads: import("./api.js").Load[], lanes: Map<string, Lane>, pools: Pools, from: number}} Timeline */

const SPAN = 48 * 3600; // Every chart is this many units wide, one a second, and is stretched to its place.
const QUARTER = 900_000;

/** @param {import("./dom.js").Attributes} attributes @param {number} height @param {import("./dom.js").Content[]} content */
const strip = (attributes, height, ...content) =>
  svg("svg", { viewBox: `0 0 ${SPAN} ${height}`, preserveAspectRatio: "none", role: "img", ...attributes }, ...content);

/** Every third hour of the config's zone, which need not be an hour of UTC. @param {number} from */
function ticks(from) {
  const quarters = Array.from({ length: SPAN / 900 }, (_, index) => (Math.ceil(from / QUARTER) + index) * QUARTER);
  return quarters
    .map((instant) => ({ x: (instant - from) / 1000, label: dayAndTime(instant) }))
    .filter(({ label }) => label.endsWith(":00") && Number(label.slice(11, 13)) % 3 === 0);
}

/** @param {number} from */
function axis(from) {
  const label = (/** @type {{x: number, label: string}} */ { x, label }) => {
    const hour = Number(label.slice(11, 13));
    const rank = hour % 12 === 0 ? "major" : hour % 6 === 0 ? "medium" : "minor";
    const isClear = x > SPAN * 0.045 && x < SPAN * 0.955;
    return (
      isClear &&
      svg("text", { x: `${(100 * x) / SPAN}%`, y: 30, class: rank }, hour === 0 ? label.slice(5, 10) : label.slice(11))
    );
  };
  return svg(
    "svg",
    { class: "axis", "aria-hidden": "true" },
    ticks(from).map(label),
    svg("text", { x: "50%", y: 13, class: "now" }, "now"),
  );
}

/** @param {number} from @returns {(height: number) => Element[]} */
function backdrop(from) {
  const lines = ticks(from)
    .map(({ x }) => `M${x} 0v9999`)
    .join("");
  return (height) => [
    svg("rect", { class: "ahead", x: SPAN / 2, width: SPAN / 2, height }),
    svg("path", { class: "rule", d: lines }),
    svg("path", { class: "now", d: `M${SPAN / 2} 0v${height}` }),
  ];
}

/** A run that went wrong is also taller, and opens its log. @param {Lane} lane @param {number} from @param {Element[]} behind */
function laneChart(lane, from, behind) {
  const shift = (lane.from - from) / 1000;
  const bars = (
    /** @type {[number, number, ...unknown[]][]} */ spans,
    /** @type {number} */ top,
    /** @type {number} */ height,
  ) => spans.map(([start, end]) => `M${start + shift} ${top}h${end - start}v${height}h${start - end}z`).join("");
  const having = (/** @type {string} */ status) => lane.runs.filter((run) => run[2] === status);
  const troubled = lane.runs.filter(([, , status]) => status !== "succeeded" && status !== "running");
  const mark = (/** @type {Lane["runs"][number]} */ run) =>
    svg(
      "path",
      {
        class: `bar ${toneOf(run[2])}`,
        d: bars([run], 1, 22),
        "data-href": addressOf("load", lane.load, { run: run[3] }),
      },
      svg(
        "title",
        {},
        `Run ${run[3]} ${inWords(run[2])}, ${dayAndTime(lane.from + run[0] * 1000)}, ${length(run[1] - run[0])}`,
      ),
    );
  return strip(
    {
      "aria-label": `${countOf(lane.runs.length, "run")} in the last day, ${troubled.length} not succeeded; ${lane.forecast.length} forecast`,
    },
    24,
    behind,
    svg("path", { class: "bar good", d: bars(having("succeeded"), 8, 8) }),
    svg("path", { class: "bar info", d: bars(having("running"), 5, 14) }),
    svg("path", { class: "bar forecast", d: bars(lane.forecast, 10, 4) }),
    troubled.map(mark),
  );
}

/** @param {import("./api.js").Pool} pool @param {Timeline} timeline @param {ReturnType<backdrop>} behind */
function poolRow({ pool, size, running, waiting }, { pools, from }, behind) {
  const wanted = running.map((count, step) => count + waiting[step]);
  const [top, queue] = [Math.max(size, ...wanted) * 1.1, Math.max(...waiting)];
  const start = (Date.parse(pools.from) - from) / 1000;
  const area = (/** @type {number[]} */ counts) =>
    `M${start} ${top}${counts.map((count) => `V${top - count}h${pools.step_seconds}`).join("")}V${top}z`;
  const peak = from + (start + waiting.lastIndexOf(queue) * pools.step_seconds) * 1000;
  const summary =
    queue > 0 ? `${queue} ${peak > now() ? "will wait" : "waited"} at ${dayAndTime(peak).slice(5)}` : "no queue";
  return html(
    "div",
    { class: "lane pool", "data-key": pool ?? "" },
    html("div", {}, html("strong", {}, pool ?? "All loads"), aside(`${countOf(size, "place")}; ${summary}`)),
    strip(
      { "aria-label": `At most ${Math.max(...running)} of ${size} run at once; ${summary}` },
      top,
      behind(top),
      svg("path", { class: "waiting", d: area(wanted) }),
      svg("path", { class: "used", d: area(running) }),
      svg("path", { class: "limit", d: `M0 ${top - size}H${SPAN}` }),
    ),
  );
}

/** @param {[string, string][]} entries */
const legend = (entries) =>
  html(
    "p",
    { class: "legend" },
    entries.map(([kind, words]) => html("span", { class: kind }, words)),
  );

/** @type {import("./app.js").View<Timeline>} */
export const timelineView = {
  title: () => "Timeline",
  seconds: 30,
  async read() {
    const [loads, pages, pools] = await Promise.all([getAll("loads"), getPages("timeline"), get("pools")]);
    const lanes = pages.flatMap(({ from, items }) =>
      items.map((/** @type {Lane} */ lane) => [lane.load, { ...lane, from: Date.parse(from) }]),
    );
    return { loads, lanes: new Map(lanes), pools, from: now() - SPAN * 500 };
  },
  show(timeline) {
    const behind = backdrop(timeline.from);
    const row = (/** @type {import("./api.js").Load} */ { load, freshness }) => {
      const lane = timeline.lanes.get(load);
      const name = html("div", { title: `${load} is ${inWords(freshness)}` }, icon(freshness), loadLink(load));
      return lane && html("div", { class: "lane", "data-key": load }, name, laneChart(lane, timeline.from, behind(24)));
    };
    const shown = filtered(timeline.loads, textsOf);
    return [
      html("h1", {}, "The last day, and the next"),
      filterBar(timeline.loads),
      legend([
        ["succeeded", "succeeded"],
        ["running", "running"],
        ["failed", "failed"],
        ["missed", "missed"],
        ["forecast", "forecast"],
      ]),
      html(
        "div",
        { class: "timeline", "data-key": "timeline" },
        html(
          "div",
          { class: "lanes", role: "region", "aria-label": "Runs", tabindex: 0 },
          html("div", { class: "lane heading", "data-key": " axis" }, html("div"), axis(timeline.from)),
          shown.length > 0 ? shown.map(row) : notice("No load matches."),
        ),
        html(
          "div",
          { class: "pools" },
          timeline.pools.pools.map((pool) => poolRow(pool, timeline, behind)),
        ),
      ),
      legend([
        ["used", "places in use"],
        ["waiting", "loads that are due and not started, on top"],
        ["limit", "the limit"],
      ]),
    ];
  },
};
