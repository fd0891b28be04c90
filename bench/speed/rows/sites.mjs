// A node with a hundred sites beside a node with one: what an idle site holds, and what a hit costs.
import { setTimeout as sleep } from 'node:timers/promises';
import { LOOPBACK, request } from '../../lib/net.mjs';
import { memoryBytes } from '../../lib/usage.mjs';
import { BROWSER, firstWhole, job } from '../job.mjs';
import { BLOCKS } from '../origin.mjs';
import { HOST, withBlocks } from '../pages.mjs';
import { race } from '../race.mjs';
import { RATE } from '../report.mjs';

const SITES = 100;
/** Longer than the JVM takes to give freed memory back to the system. */
const IDLE_MILLIS = 7000;

/** The setting `sites`. Each has the three blocks, and the last has the host that is measured. @param {import('../rig.mjs').Rig} rig @param {number} count */
export function furtherSites(rig, count) {
  const origin = `http://${LOOPBACK}:${rig.origin.port}`;
  const site = (/** @type {number} */ i) => ({ hosts: [i === count - 1 ? HOST : `site-${i}.example`], origin, token: `token-${i}`, blocks: BLOCKS });
  return Object.fromEntries(Array.from({ length: count }, (_, i) => [`site-${i}`, site(i)]));
}

/**
 * @param {import('../rig.mjs').Rig} rig
 * @param {number} count of sites, with the top level
 * @param {Record<string, unknown>} store
 */
async function nodeWith(rig, count, store) {
  const sites = furtherSites(rig, count - 1);
  const further = Object.values(sites);
  const node = await rig.inlay({ ...store, sites });
  const startSeconds = (performance.now() - node.startedAt) / 1000;
  for (const { token } of further) {
    const { status } = await request(node.adminPort, '/blocks/odds', { method: 'PUT', body: rig.origin.odds(), headers: { Authorization: `Bearer ${token}` } });
    if (status !== 200) throw new Error(`a push to a further site was answered ${status}`);
  }
  return { ...node, startSeconds, hosts: further.flatMap(({ hosts }) => hosts) };
}

/** @type {import('../command.mjs').Row} */
export const sites = {
  about: `a hit and an idle site on a node with ${SITES} sites`,
  parts: ['embedded', 'redis'],
  async *measure(plan) {
    const { rig } = plan;
    const page = rig.origin.page(withBlocks('sites', rig.site.blockTheme, 3), 'marked');
    for (const [part, store] of Object.entries({ embedded: { redis: undefined }, redis: {} })) {
      if (!plan.wants(part)) continue;
      const [one, many] = [await nodeWith(rig, 1, store), await nodeWith(rig, SITES, store)];
      // Each site serves a page, and the single site serves it as often, so that both JVMs have compiled the same.
      for (const host of many.hosts) {
        await firstWhole(job(many, page, { headers: { ...BROWSER, Host: host } }));
        await firstWhole(job(one, page));
      }
      await Promise.all([one.admin('GET', '/metrics'), many.admin('GET', '/metrics'), sleep(IDLE_MILLIS)]);
      const each = (memoryBytes(many.pid) - memoryBytes(one.pid)) / (SITES - 1) / 1e6;
      yield { part, work: `An idle site, ${part}`, unit: 'MB', inlay: each, target: { under: 1 } };
      yield { part, work: `Start, ${SITES} sites, ${part}`, unit: 's', inlay: many.startSeconds, peer: ['One site', one.startSeconds] };

      const [among, alone] = await race(plan, [job(many, page), job(one, page)]);
      yield { part, work: `Hit, ${SITES} sites, ${part}`, unit: RATE, inlay: among, peer: ['One site', alone], target: { atLeast: 0.953 } };
      await Promise.all([one.stop(), many.stop()]);
    }
  },
};
