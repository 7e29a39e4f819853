// The API. Every address is relative, so the page works behind any path prefix. openapi.json describes these types.

/** @typedef {"stale" | "at_risk" | "held" | "paused" | "pending" | "fresh" | "disabled"} Freshness */
/** @typedef {{now: string, timezone: string, last_read: string?, problems: {kind: string, message: string}[]}} Status */
/**
 * @typedef {object} Load
 * @property {string} load
 * @property {Freshness} freshness
 * @property {string?} data_as_of
 * @property {string?} newest_record
 * @property {string?} root_cause
 * @property {string?} expected_fresh_at
 * @property {boolean} last_run_failed
 * @property {string?} last_success
 * @property {string?} deadline
 * @property {string?} next_slot
 * @property {boolean} running
 * @property {string} reason
 * @property {string[]} warnings
 * @property {string} domain
 * @property {string?} owner
 * @property {string[]} tags
 * @property {{by: string, at: string, note: string?}?} disabled
 */
/** @typedef {{load: string, freshness: Freshness}} RelatedLoad */
/**
 * @typedef {Load & {description: string?, schedule: string, grace_seconds: number, max_age_seconds: number?,
 *   max_data_age_seconds: number?, not_counting: {weekdays: string[], dates: string[]}, ready_by: string?,
 *   data_since: string?, tables: {table: string, data_as_of: string?, newest_record: string?}[],
 *   pools: string[], runbook: string?, backfill: string?, waits_for: string[],
 *   remedies: {command: string, purpose: string}[], upstreams: RelatedLoad[], downstreams: RelatedLoad[]}} LoadDetail
 */
/** @typedef {RelatedLoad & {data_as_of: string?, last_success: string?}} LineageNode */
/** @typedef {{from: string, to: string, passes_data: boolean}} LineageLink */
/**
 * @typedef {{load: string, root_cause: string?, nodes: LineageNode[], links: LineageLink[], critical_path: string[],
 *   limit: number, left_out: number}} LoadLineage
 */
/** @typedef {{entity: string, inserted: number, updated: number, deleted: number, rejected: number}} Landing */
/**
 * @typedef {{id: number, slot: string, attempt: number, status: string, started_at: string?, finished_at: string?,
 *   origin: string, reason: string, warnings: string[], entities: Landing[]}} Run
 */
/** @typedef {{load: string, text: string, offset: number, next_offset: number, size: number, running: boolean, absent: string?}} LogChunk */
/** @typedef {{load: string, runs: [number, number, string, number][], forecast: [number, number][]}} Lane */
/** @typedef {{pool: string?, size: number, running: number[], waiting: number[]}} Pool */
/**
 * @typedef {{table: string, rows: number, bytes: number, as_of: string?, load: string?, domain: string?,
 *   in_lake: boolean, dbt_model: boolean, rows_written: number?, data_as_of: string?, newest_record: string?, reason: string,
 *   last_landing_failed: boolean, failed_checks: string[], column_names: string[], views: string[],
 *   freshness: Freshness?, orphaned: boolean, owner: string?, description: string?, tags: string[]}} Table
 */
/**
 * @typedef {Table & {columns: {name: string, type: string, description: string?, tags: string[]}[],
 *   schema_changes: {at: string, run: number, column: string, before: string?, after: string, renamed_from: string?}[],
 *   checks: {name: string, status: string, failed_rows: number, detail: string?, run: number, at: string}[],
 *   lineage: {table: string, load: string, source: string}[], feeds: string[]}} TableDetail
 */
/**
 * @typedef {{domain: string, load: string?, owner: string?, held: number, stale_seconds: number, breaches: number,
 *   longest_breach_seconds: number, retries: number, marks: number, held_before: number?, trend: (number | null)[]}} ReportLine
 */

export class ApiError extends Error {
  /** @param {number} status @param {string} cause */
  constructor(status, cause) {
    super(cause);
    this.status = status;
  }
}

/** @typedef {Record<string, string | number | null | undefined>} Parameters */

/** Leaves out empty parameters. @param {Parameters} parameters */
export function queryString(parameters) {
  const given = Object.entries(parameters).flatMap(([name, value]) =>
    value || value === 0 ? [[name, String(value)]] : [],
  );
  return given.length > 0 ? `?${new URLSearchParams(given)}` : "";
}

/** @param {string} route @param {Parameters} parameters @returns {Promise<any>} */
export async function get(route, parameters = {}) {
  // The page's own URL may hold a password, which fetch refuses, so build the base URL without it.
  const address = new URL(`api/v1/${route}${queryString(parameters)}`, location.origin + location.pathname);
  const reply = await fetch(address, { signal: AbortSignal.timeout(route === "status" ? 5_000 : 15_000) });
  if (reply.ok) return reply.json();
  const isApiError = reply.headers.get("Content-Type") === "application/json";
  throw new ApiError(
    reply.status,
    isApiError ? (await reply.json()).error : `the server answers with status ${reply.status}`,
  );
}

/** For `catch`: returns the error if it says that a name is unknown, and throws any other. @param {unknown} error */
export function keepNotFound(error) {
  if (error instanceof ApiError && error.status === 404) return error;
  throw error;
}

/** Fetches every page of a list. @param {string} route @param {Parameters} parameters @returns {Promise<any[]>} */
export async function getPages(route, parameters = {}) {
  const pages = [await get(route, parameters)];
  while (pages.at(-1).next !== null) pages.push(await get(route, { ...parameters, cursor: pages.at(-1).next }));
  return pages;
}

/** @param {string} route @returns {Promise<any[]>} */
export const getAll = async (route) => (await getPages(route)).flatMap((page) => page.items);
