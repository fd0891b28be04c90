// Calls the node's admin port with the token, and describes what it answers.

/** @typedef {{kind: string, name: string, fix: string, setting: string}} Cause */
/** @template T @typedef {{of: T, count: number}} Rank */
/** @typedef {{url: string, why: string, summary: string, cookies: string[], causes: Cause[]}} Miss */
/** @typedef {{key: string, madeAt: number, until: number, text: string, html: string}} Fragment */
/** @typedef {{name: string, held: number, fallbacks: number, fragments: Fragment[]}} Block */
/** @typedef {{at: number, strength: string, lagMillis: number, count: number, targets: string[], pending: boolean}} Purge */
/**
 * @typedef {Record<'hits' | 'misses' | 'bypasses' | 'errors' | 'savedBytes' | 'originResponses' | 'originFailures'
 *   | 'originSeconds', number>} Totals
 */
/** @typedef {{name: string, lagMillis: number, lastLagMillis: number, error: string}} Cdn */
/** @typedef {{at: number, totals: Totals}} Reading */
/**
 * @typedef {{name: string, source: string, notBefore: number, notAfter: number, nextOrder: number, failures: number,
 *   problem: string}} Certificate
 */
/**
 * @typedef {{limit: number, longestWaitMillis: number, byKind: Record<string, {running: number, waiting: number}>,
 *   heldBack: {address: string, waiting: number, refused: number}[], addressesHeldBack: number}} Queue
 */
/**
 * @typedef {object} Report
 * @property {number} now
 * @property {number} startedAt
 * @property {string} version
 * @property {string} site
 * @property {boolean} passThrough
 * @property {string} node
 * @property {'embedded' | 'up' | 'down'} store
 * @property {boolean} purgeLogUp
 * @property {number} pendingPurges
 * @property {Cdn[]} cdn
 * @property {Record<string, boolean>} servers
 * @property {Queue} queue
 * @property {{connections: number}} clients
 * @property {{pages: number, hotCopies: number, limit: number, urls: number, evictions: number}} memory
 * @property {Totals} totals
 * @property {Reading[]} history
 * @property {{since: number, urls: Rank<string>[], misses: Rank<Miss>[], causes: (Rank<Cause> & {names: Rank<string>[]})[],
 *   cookies: Rank<{name: string, effect: string, why: string}>[]}} top
 * @property {Certificate[]} certificates
 * @property {Block[]} blocks
 * @property {Purge[]} purges
 * @property {Purge[]} ownPurges
 */
/**
 * @typedef {{url: string, outcome: string, reason: string, summary: string, causes: Cause[],
 *   facts: {label: string, text: string}[]}} Explanation
 */

const TOKEN = 'inlay-token';
const SITE = 'inlay-site';

/** The site that was picked. Without one, the node goes by the token. */
export const site = {
  get: () => sessionStorage.getItem(SITE),
  /** @param {string} name */
  set: (name) => sessionStorage.setItem(SITE, name),
  forget: () => sessionStorage.removeItem(SITE),
};

/** Only this tab keeps the token. */
export const token = {
  get: () => sessionStorage.getItem(TOKEN),
  /** @param {string} value */
  set: (value) => sessionStorage.setItem(TOKEN, value),
  forget: () => sessionStorage.removeItem(TOKEN),
};

/** The node answered with an error. */
export class Refusal extends Error {
  /** @param {number} status @param {{error: string, pending?: boolean}} answer */
  constructor(status, answer) {
    super(answer.error);
    this.status = status;
    this.answer = answer;
  }
}

/** Sends a POST if there is a body, and a GET if not. @param {string} path @param {object} [body] @returns {Promise<any>} */
export async function call(path, body) {
  const picked = site.get();
  const response = await fetch(path, {
    method: body ? 'POST' : 'GET',
    headers: { Authorization: `Bearer ${token.get()}`, ...(picked && { 'Inlay-Site': picked }) },
    body: JSON.stringify(body),
    signal: AbortSignal.timeout(body ? 120_000 : 10_000),
  });
  const answer = await response.json();
  if (!response.ok) throw new Refusal(response.status, answer);
  return answer;
}
