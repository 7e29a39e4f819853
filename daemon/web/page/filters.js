// Search, and the filters by domain, owner, tag and state. app.js writes each control into the address.

import { html } from "./dom.js";
import { FRESHNESS, inWords } from "./parts.js";
import { addressWith, currentPlace } from "./place.js";

/** @typedef {{domain: string?, owner: string?, tags: string[], freshness: string?}} Filterable */

/** @type {Record<string, (item: Filterable) => (string | null)[]>} */
const FACETS = {
  domain: (item) => [item.domain],
  owner: (item) => [item.owner],
  tag: (item) => item.tags,
  state: (item) => [item.freshness],
};

/** Those that go along to another view. */
export function currentFilters() {
  const { parameters } = currentPlace();
  return Object.fromEntries(["q", ...Object.keys(FACETS)].map((name) => [name, parameters[name] ?? ""]));
}

/**
 * @template {Filterable} Item
 * @param {Item[]} items
 * @param {(item: Item) => (string | null)[]} textsOf What a search looks in, besides the facets.
 */
export function filtered(items, textsOf, filters = currentFilters()) {
  const words = filters.q.toLowerCase().split(/\s+/);
  return items.filter((item) => {
    const text = [...textsOf(item), item.owner, ...item.tags].join("\n").toLowerCase();
    return (
      words.every((word) => text.includes(word)) &&
      Object.entries(FACETS).every(([name, valuesOf]) => !filters[name] || valuesOf(item).includes(filters[name]))
    );
  });
}

/** @param {Filterable[]} items @param {string[]} facets */
export function filterBar(items, facets = Object.keys(FACETS)) {
  const filters = currentFilters();
  const select = (/** @type {string} */ name) => {
    const found = new Set([...items.flatMap(FACETS[name]), filters[name]].filter(Boolean).map(String));
    const values = name === "state" ? FRESHNESS : [...found].sort();
    const option = (/** @type {string} */ value) =>
      html(
        "option",
        { value, selected: value === filters[name] },
        value === "" ? name[0].toUpperCase() + name.slice(1) : name === "state" ? inWords(value) : value,
      );
    return (
      values.length > 0 && html("select", { name, "aria-label": name, "data-key": name }, ["", ...values].map(option))
    );
  };
  return html(
    "div",
    { class: "controls", role: "search", "data-key": "filters" },
    html("input", {
      type: "search",
      name: "q",
      value: filters.q,
      placeholder: "Search  /",
      "aria-label": "Search",
      "data-key": "q",
    }),
    facets.map(select),
    ["q", ...facets].some((name) => filters[name]) &&
      html("a", { href: addressWith({ q: "", domain: "", owner: "", tag: "", state: "" }) }, "Clear"),
  );
}
