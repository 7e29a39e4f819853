// Catalog: the lake's tables, dbt models and the loads' outputs, and one table's columns, changes and lineage. It never shows row data.

import { get, getAll } from "./api.js";
import { formatDateTime } from "./time.js";
import { checksSection } from "./checks.js";
import { html } from "./dom.js";
import { currentFilters, filterBar, applyFilters, selectorIn } from "./filters.js";
import {
  timeSince,
  mutedText,
  withWordBreaks,
  copyableCommand,
  pluralize,
  definitionList,
  formatNumber,
  dataTable,
  loadLink,
  timeWithDistance,
  notice,
  section,
  stateBadge,
  tableLink,
  tagBadges,
  colorClassOf,
  dataAge,
  dataAgeWithTime,
  failureBadge,
  formatBytes,
  withLoadLinks,
} from "./components.js";

/** @typedef {import("./api.js").TableDetail} TableDetail */
/** @typedef {import("./api.js").Table} Table */

/** @returns {Promise<Set<string>>} */
const loadNames = async () => new Set((await getAll("loads")).map(({ load }) => load));

/** @param {{before: string?, after: string, renamed_from: string?}} change */
function describeChange({ before, after, renamed_from }) {
  if (renamed_from) return `renamed from ${renamed_from}`;
  if (!after) return "dropped";
  if (before === after) return "has another mask";
  return before ? `from ${before} to ${after}` : `added, as ${after}`;
}

/** @param {Table} table */
const tableBadges = (table) => [
  stateBadge(table.orphaned ? "orphaned" : (table.freshness ?? "unscheduled")),
  table.last_landing_failed && " ",
  table.last_landing_failed && failureBadge("failed"),
  table.failed_checks.length > 0 && " ",
  table.failed_checks.length > 0 && failureBadge(`fails ${pluralize(table.failed_checks.length, "check")}`),
];

/** Says why a search has found the table, if that is a view or a column. @param {Table} table */
function searchMatches({ table, views, column_names }) {
  const { q } = currentFilters();
  const words = (selectorIn(q) ? "" : q)
    .toLowerCase()
    .split(/\s+/)
    .filter((word) => !table.toLowerCase().includes(word));
  const matching = (/** @type {string} */ kind, /** @type {string[]} */ names) =>
    names.filter((name) => words.some((word) => name.toLowerCase().includes(word))).map((name) => `${kind} ${name}`);
  const matches = [...matching("view", views), ...matching("column", column_names)];
  return (
    matches.length > 0 && mutedText(`Has the ${matches.slice(0, 5).join(", ")}${matches.length > 5 ? " and more" : ""}`)
  );
}

/** @type {import("./app.js").View<{tables: Table[], loads: Set<string>}>} */
export const catalogView = {
  title: () => "Catalog",
  refreshSeconds: 10,
  async fetch() {
    const [tables, loads] = await Promise.all([getAll("tables"), loadNames()]);
    return { tables, loads };
  },
  render({ tables, loads }) {
    if (tables.length === 0)
      return [
        html("h1", {}, "Catalog"),
        notice("There is no table yet. A table appears when a load lands it, lists it under outputs, or reports it."),
      ];
    const shown = applyFilters(tables, (table) => [
      table.table,
      table.description,
      table.load,
      ...table.views,
      ...table.column_names,
    ]);
    return [
      html("h1", {}, pluralize(tables.length, "table")),
      filterBar(tables),
      shown.length === 0
        ? notice("No table matches.")
        : dataTable("Tables", shown, (table) => `${table.table} ${table.load}`, [
            ["State", "lead", tableBadges],
            [
              "Table",
              "name",
              (table) => [tableLink(table.table, table.in_lake ? null : table.load), tagBadges(table.tags)],
            ],
            ["Data age", "number", dataAge],
            ["Run age", "number", (table) => timeSince(table.as_of)],
            ["Rows", "number", (table) => table.in_lake && formatNumber(table.rows)],
            [
              "Why, and description",
              "prose",
              (table) => [
                withLoadLinks(table.reason, loads, null),
                " ",
                table.description && mutedText(table.description),
                searchMatches(table),
              ],
            ],
            ["Owner", "minor", (table) => table.owner],
          ]),
    ];
  },
};

/**
 * The sources of `name`, and their sources, as nested lists. A table that is reached twice is expanded once.
 * @param {TableDetail} table @param {string} name @param {Set<string>} expanded @returns {Element?}
 */
function lineageTree(table, name, expanded = new Set()) {
  if (expanded.has(name)) return null;
  expanded.add(name);
  const step = (/** @type {TableDetail["lineage"][number]} */ { source, load }) => {
    const isTable = table.lineage.some((other) => other.table === source);
    return html(
      "li",
      {},
      isTable ? tableLink(source) : html("code", {}, source),
      " ",
      mutedText("through ", loadLink(load)),
      isTable && lineageTree(table, source, expanded),
    );
  };
  const steps = table.lineage.filter((other) => other.table === name);
  return html("ul", { class: "tree" }, [...new Map(steps.map((one) => [one.source, one])).values()].map(step));
}

/** Quotes a name for SQL that is inside a shell's single quotes. @param {string} name */
const quoteTableName = (name) =>
  /^[a-z_]\w*\.[a-z_]\w*$/i.test(name)
    ? name
    : `"${name.replaceAll('"', '""').replace(".", '"."')}"`.replaceAll("'", "'\\''");

/** @type {import("./app.js").View<{table: TableDetail, loads: Set<string>}>} */
export const tableView = {
  title: (route) => route.subject,
  tab: "catalog",
  refreshSeconds: 10,
  fetchParameters: ["load"],
  async fetch({ subject, parameters: { load } }) {
    const [table, loads] = await Promise.all([get(`tables/${encodeURIComponent(subject)}`, { load }), loadNames()]);
    return { table, loads };
  },
  render: ({ table, loads }) => [
    html("h1", {}, withWordBreaks(table.table), " ", tableBadges(table), tagBadges(table.tags)),
    table.description && html("p", { class: "aside" }, table.description),
    html(
      "div",
      { class: `cause ${colorClassOf(table.last_landing_failed ? "failed" : (table.freshness ?? ""))}` },
      html("p", {}, withLoadLinks(table.reason, loads, null)),
    ),
    html(
      "div",
      { class: "columns" },
      section(
        "Facts",
        definitionList([
          ["Data age", dataAgeWithTime(table.data_as_of)],
          ["Newest record", table.newest_record && timeWithDistance(table.newest_record)],
          ["Last run", timeWithDistance(table.as_of)],
          [
            "Size",
            table.in_lake
              ? `${pluralize(table.rows, "row")}, ${formatBytes(table.bytes)}`
              : `unknown: it is ${table.dbt_model ? "a view, or " : ""}outside the lake`,
          ],
          ["Rows written", table.rows_written !== null && formatNumber(table.rows_written)],
          ["Views", table.views.map((name) => html("div", {}, html("code", {}, name)))],
          ["Load", table.load && (table.freshness ? loadLink(table.load) : table.load)],
          ["Owner", table.owner],
          ["Feeds", table.feeds.map((name) => html("div", {}, tableLink(name)))],
        ]),
      ),
      section(
        "Where it comes from",
        table.lineage.length > 0 ? lineageTree(table, table.table) : notice("No load writes this table."),
        html(
          "ul",
          { class: "plain" },
          table.freshness &&
            copyableCommand(`freshet age '${table.table.replaceAll("'", "'\\''")}'`, "explains its age"),
          table.in_lake &&
            copyableCommand(`freshet lake sql 'from ${quoteTableName(table.table)} limit 10'`, "shows some rows"),
          table.orphaned &&
            copyableCommand(
              `freshet lake drop '${table.table.replaceAll("'", "'\\''")}' --dry-run`,
              "says whether it can be removed",
            ),
        ),
      ),
    ),
    checksSection(table.checks),
    table.columns.length > 0 &&
      section(
        "Columns",
        dataTable("Columns", table.columns, (column) => column.name, [
          ["Column", "name", (column) => [column.name, tagBadges(column.tags)]],
          ["Type", "labelled", (column) => html("code", {}, column.type)],
          ["Description", "prose", (column) => column.description],
        ]),
      ),
    table.in_lake &&
      section(
        "Schema changes",
        table.schema_changes.length === 0
          ? notice("None since the table was created.")
          : dataTable("Schema changes", table.schema_changes, (change) => `${change.run} ${change.column}`, [
              ["Column", "name", (change) => change.column],
              ["When", "labelled", (change) => formatDateTime(change.at)],
              ["Change", "prose", describeChange],
            ]),
      ),
  ],
};
