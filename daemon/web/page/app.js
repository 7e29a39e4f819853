// The frame of the page: it keeps one view up to date, and says so when it cannot.

import { Refusal, get } from "./api.js";
import { catalogView, tableView } from "./catalog.js";
import { dayAndTime, now, setClock, zoneName } from "./clock.js";
import { html, patch } from "./dom.js";
import { currentFilters } from "./filters.js";
import { loadView } from "./load.js";
import { nowView } from "./now.js";
import { icon, notice } from "./parts.js";
import { addressOf, addressWith, currentPlace } from "./place.js";
import { reportView } from "./report.js";
import { timelineView } from "./timeline.js";

/** @typedef {import("./place.js").Place} Place */
/**
 * @template Data
 * @typedef {object} View
 * @property {(place: Place) => string} title
 * @property {string} [tab] The one that it is under, if not its own.
 * @property {number} seconds Between readings.
 * @property {string[]} [reads] The parameters that a reading depends on. The others only filter.
 * @property {(place: Place, before: Data?) => Promise<Data>} read
 * @property {(data: Data, isLive: boolean, place: Place) => import("./dom.js").Leaf[]} show
 * @property {(place: Place) => Element} [controls] They stay when a reading is refused, so that it can be mended.
 */

/** @type {Map<string, View<any>>} */
const VIEWS = new Map(
  Object.entries({
    now: nowView,
    timeline: timelineView,
    catalog: catalogView,
    report: reportView,
    load: loadView,
    table: tableView,
  }),
);
const TABS = ["now", "timeline", "catalog", "report"];
const SECONDS_BETWEEN_LOOKS = 2;

/** @type {Record<string, [string, string]>} */
const BANNERS = {
  server: ["stale", "freshet does not answer."],
  database: ["stale", "The database cannot be read."],
  master: ["stale", "No load is being started."],
  config: ["at_risk", "A config was rejected; the last good one is in force."],
  sync: ["at_risk", "The config is behind Git."],
};

/** @type {import("./api.js").Status["problems"]} */
let problems = [];
/** `of` is what it was read for; `failure` is why the latest try failed. @type {{of: string, page: string, data: unknown, at: number, failure: string}} */
let reading = { of: "", page: "", data: null, at: 0, failure: "" };
let shownProblems = "";
let isDoubted = false; // The tab was hidden, and what it shows may be hours old.
let looks = 0;
let timer = 0;

/** @param {Place} place @returns {View<any>} */
const viewAt = (place) => VIEWS.get(place.view) ?? nowView;
/** @param {Place} place */
const pageAt = (place) => addressOf(place.view, place.subject);
/** @param {Place} place */
const readingFor = (place) =>
  JSON.stringify([pageAt(place), viewAt(place).reads?.map((name) => place.parameters[name])]);
const isBlind = () => problems.some(({ kind }) => kind === "server" || kind === "database");
/** @param {unknown} error */
const causeOf = (error) => (error instanceof Refusal ? error.message : "the connection failed");

/** @param {Place} place */
function content(place) {
  const view = viewAt(place);
  const data = reading.page === pageAt(place) ? reading.data : null;
  const failure = isBlind()
    ? "nothing that was read before can be trusted now"
    : reading.of === readingFor(place) && reading.failure;
  // Only the list of loads knows how to show what it last saw as unknown.
  if (data && (!failure || view === nowView)) return view.show(data, !failure, place);
  const words = failure ? `This cannot be shown: ${failure}.` : "Loading…";
  return [html("h1", {}, view.title(place)), view.controls?.(place), notice(words)];
}

function draw() {
  const place = currentPlace();
  const tab = (/** @type {string} */ name) =>
    html(
      "a",
      {
        href: addressOf(name, "", currentFilters()),
        "aria-current": name === (viewAt(place).tab ?? place.view) && "page",
      },
      VIEWS.get(name)?.title(place),
    );
  const banner = (/** @type {{kind: string, message: string}} */ { kind, message }) => {
    const [look, headline] = BANNERS[kind] ?? ["at_risk", ""];
    return html(
      "div",
      { class: `banner ${look === "stale" ? "bad" : "warn"}` },
      icon(look),
      html("p", {}, html("strong", {}, headline), " ", message),
    );
  };
  const wanted = html(
    "div",
    {},
    html(
      "header",
      {},
      html(
        "a",
        { class: "brand", href: addressOf("now") },
        html("img", { src: "icon.svg", alt: "" }),
        html("span", {}, "freshet"),
      ),
      html("nav", { "aria-label": "Views" }, TABS.map(tab)),
      html("p", { class: "aside" }, `${dayAndTime(now())} ${zoneName()}`),
    ),
    html(
      "main",
      {},
      html("div", { role: "alert" }, problems.map(banner)),
      html(
        "div",
        { id: "view", class: isDoubted && "doubted", tabindex: -1, "data-key": pageAt(place) },
        content(place),
      ),
    ),
  );
  patch(document.getElementById("page") ?? document.body, wanted);
  document.title = `${viewAt(place).title(place)} · freshet`;
}

/** The status each time, and the view's own data when that is due. Only the latest look counts. */
async function look() {
  clearTimeout(timer);
  const [own, place] = [++looks, currentPlace()];
  const [view, wasBlind] = [viewAt(place), isBlind()];
  const found = await get("status").then(
    (status) => (setClock(status), status.problems),
    (error) => [{ kind: "server", message: causeOf(error) }],
  );
  if (own !== looks) return;
  problems = found;

  const isOld = performance.now() - reading.at >= (view.seconds - 0.5) * 1000;
  const isDue =
    !isBlind() && (wasBlind || isDoubted || isOld || reading.failure !== "" || reading.of !== readingFor(place));
  if (isDue) {
    const before = reading.page === pageAt(place) ? reading.data : null;
    const outcome = await view.read(place, before).then(
      (data) => ({ data, failure: "" }),
      (error) => ({ data: before, failure: causeOf(error) }),
    );
    if (own !== looks) return;
    reading = { of: readingFor(place), page: pageAt(place), at: performance.now(), ...outcome };
  }
  isDoubted = false;
  // Drawing a timeline again for nothing would cost more than reading it.
  const news = JSON.stringify(problems);
  if (isDue || news !== shownProblems || isBlind()) draw();
  shownProblems = news;
  // A tab that nobody sees costs the daemon nothing.
  if (!document.hidden) timer = setTimeout(look, SECONDS_BETWEEN_LOOKS * 1000);
}

function move() {
  const isAnotherPage = reading.page !== pageAt(currentPlace());
  draw();
  if (isAnotherPage) {
    document.getElementById("view")?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }
  if (reading.of !== readingFor(currentPlace())) look();
}

/** Off HTTPS and loopback there is no clipboard, and the command is left selected. @param {Element} button */
async function copy(button) {
  const code = button.previousElementSibling ?? button;
  getSelection()?.selectAllChildren(code);
  await navigator.clipboard?.writeText(code.textContent ?? "").then(
    () => (button.textContent = "Copied"),
    () => {},
  );
}

addEventListener("hashchange", ({ oldURL }) => {
  move();
  const { run } = currentPlace().parameters;
  // A run is chosen far below its log.
  if (run && !oldURL.includes(`run=${run}`))
    document.querySelector("[data-key=log]")?.scrollIntoView({ block: "nearest" });
});
document.addEventListener("visibilitychange", () => {
  if (document.hidden) return;
  isDoubted = performance.now() - reading.at > 10_000;
  draw();
  look();
});
document.addEventListener("input", ({ target }) => {
  if (!(target instanceof HTMLInputElement || target instanceof HTMLSelectElement)) return;
  if (target instanceof HTMLInputElement && !target.validity.valid) return; // A year that is half typed.
  history.replaceState(null, "", addressWith({ [target.name]: target.value }));
  move();
});
document.addEventListener("click", ({ target }) => {
  const source = target instanceof Element ? target.closest("[data-copy], [data-href]") : null;
  if (source?.hasAttribute("data-copy")) copy(source);
  else if (source) location.hash = source.getAttribute("data-href") ?? "";
});
document.addEventListener("keydown", (event) => {
  const search = document.querySelector("input[type=search]");
  if (event.key !== "/" || event.target instanceof HTMLInputElement || !(search instanceof HTMLElement)) return;
  event.preventDefault();
  search.focus();
});
draw();
look();
