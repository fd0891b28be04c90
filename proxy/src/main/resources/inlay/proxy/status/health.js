// Shows whose figures these are, what is wrong with the node, and its totals.

import { needsAttention } from './certificates.js';
import { lastMinute } from './charts.js';
import { byId, fill, keyed, make } from './dom.js';
import { counted, duration, number, size } from './format.js';

/** @typedef {import('./api.js').Report} Report */

/** The share of failures at which the alert InlayOriginFailing fires too. */
const FAILING = 0.1;
const CDN_BEHIND_MILLIS = 2000;

/** @param {Report} report */
export function showHealth(report) {
  const { node, site, version, now, startedAt, store, purgeLogUp, pendingPurges } = report;
  const name = `${node || 'Node'} at ${location.host}`;
  document.title = `Inlay: ${name}`;
  byId('about').textContent = `${name} · site ${site} · version ${version} · up ${duration(now - startedAt)}`;
  document.body.dataset.store = store;
  byId('cut-off').hidden = store === 'embedded' || (store === 'up' && purgeLogUp);

  const warnings = [
    report.passThrough && 'Pass-through is on',
    report.certificates.some((each) => needsAttention(each, now)) && 'A certificate needs attention',
    pendingPurges > 0 && `${counted(pendingPurges, 'purge')} waiting`,
    report.queue.longestWaitMillis >= 1000 && 'Origin saturated',
  ].flatMap((warning) => (warning ? [make('li.warn', warning)] : []));
  const storeState = store === 'embedded' ? make('li.up', 'Embedded store') : make(`li.${store}`, `Redis ${store}`);
  fill(byId('health'), [...warnings, originState(report), ...report.cdn.map(cdnState), storeState]);
}

/** @param {import('./api.js').Cdn} cdn */
function cdnState({ name, lagMillis, lastLagMillis, error }) {
  if (error) return make('li.down', `${name} failing: ${error}${lagMillis > 0 ? `; purges waiting ${duration(lagMillis)}` : ''}`);
  if (lagMillis >= CDN_BEHIND_MILLIS) return make('li.warn', `${name}: purges waiting ${duration(lagMillis)}`);
  return make('li.up', `${name}: last purge in ${(lastLagMillis / 1000).toFixed(1)} s`);
}

/** @param {Report} report */
function originState({ servers, history, now, totals }) {
  const all = Object.values(servers);
  const up = all.filter(Boolean).length;
  const { originFailures, originResponses } = lastMinute([...history, { at: now, totals }]);
  if (up === 0) return make('li.down', 'Origin down');
  if (originFailures > FAILING * originResponses) {
    return make('li.down', `Origin failing: ${counted(originFailures, 'error')} in the last minute`);
  }
  return make(up === all.length ? 'li.up' : 'li.warn', all.length > 1 ? `Origin: ${up} of ${all.length} up` : 'Origin up');
}

/** @param {Report} report */
export function showTotals({ totals, memory, clients }) {
  const all = totals.hits + totals.misses + totals.bypasses + totals.errors;
  byId('ratio-note').textContent = `${number(totals.hits)} of ${counted(all, 'request')} since the start`;
  const failed = totals.originFailures > 0 ? ` · ${counted(totals.originFailures, 'request')} failed` : '';
  byId('origin-note').textContent = `${counted(totals.originResponses, 'response')} since the start${failed}`;
  const tiles = {
    [`Memory, of ${size(memory.limit)}`]: size(memory.pages + memory.hotCopies),
    'Stored URLs': number(memory.urls),
    'Evictions': number(memory.evictions),
    'Sent from the cache': size(totals.savedBytes),
    'Connections': number(clients.connections),
    'Error pages': number(totals.errors),
  };
  fill(byId('totals'), Object.entries(tiles).map(([name, value]) => make('div', make('dt', name), make('dd', value))));
}

/** @param {string} name @param {...number} counts */
const tableRow = (name, ...counts) => keyed(name, make('tr', make('th', name), ...counts.map((count) => make('td', number(count)))));

/** @param {Report} report */
export function showQueue({ queue: { limit, longestWaitMillis, byKind, heldBack, addressesHeldBack } }) {
  byId('queue-limit').textContent = `limit ${number(limit)} · longest wait ${(longestWaitMillis / 1000).toFixed(1)} s`;
  fill(byId('queue'), Object.entries(byKind).map(([kind, { running, waiting }]) => tableRow(kind, running, waiting)));
  byId('held-back-count').textContent = addressesHeldBack > heldBack.length ? `${heldBack.length} of ${number(addressesHeldBack)}` : '';
  fill(byId('held-back'), heldBack.map(({ address, waiting, refused }) => tableRow(address, waiting, refused)));
}
