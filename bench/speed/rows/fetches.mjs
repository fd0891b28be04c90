// Requests that reach the origin.
import { randomBytes } from 'node:crypto';
import { BROWSER, job } from '../job.mjs';
import { distinctPost, resized, usualPost, withBlocks } from '../pages.mjs';
import { race } from '../race.mjs';
import { RATE } from '../report.mjs';
import { SAMPLE, withDictionary } from './dictionary.mjs';

/** @typedef {import('../command.mjs').Row} Row */

const DOWNLOAD_MEGABYTES = 32;
/** Java compiles a method after thousands of calls, and these rows make only hundreds a second. */
const SLOWER_TO_WARM = 5;
const SIZES = { post: 0, '250k': 250e3, '1m': 1e6 };
const parts = Object.keys(SIZES);
const SIGNED_IN = {
  cached: false,
  headers: { ...BROWSER, Cookie: `${BROWSER.Cookie}; wordpress_logged_in_0a1b2c=editor%7C1900000000%7Csession` },
};

/** The pages that were asked for, each with three blocks. @param {import('../race.mjs').Plan} plan */
function pages({ rig: { site }, wants }) {
  return Object.entries(SIZES)
    .filter(([part]) => wants(part))
    .map(([part, bytes]) => {
      const page = bytes ? withBlocks(part, resized(site, bytes), 3) : usualPost(site);
      return { part, page, size: `${Math.round(Buffer.byteLength(page.parts.join('')) / 1000)} KB` };
    });
}

/**
 * Inlay with markers beside Varnish with ESI tags.
 * @param {import('../race.mjs').Plan} plan
 * @param {{name: string, serve: 'page' | 'gzipped', terms: Partial<import('../job.mjs').Terms>, atLeast: number}} row
 * @returns {AsyncIterable<import('../report.mjs').Line>}
 */
async function* besideEsi(plan, { name, serve, terms, atLeast }) {
  const { origin, site } = plan.rig;
  const servers = [await plan.rig.inlay(), await plan.rig.varnish()];
  // Otherwise the dictionary would be built from the very page that is measured.
  const posts = origin.series('sample', (number) => withBlocks('post', distinctPost(site, number), 3), 'marked');
  await withDictionary(job(servers[0], posts, { pages: SAMPLE }));
  for (const { part, page, size } of pages(plan)) {
    const jobs = servers.map((server, i) => job(server, origin[serve](page, i === 0 ? 'marked' : 'esi'), { ...terms, connections: 8 }));
    const [inlay, varnish] = await race({ ...plan, warmup: SLOWER_TO_WARM * plan.warmup }, jobs);
    yield { part, work: `${name}, ${size}, three blocks`, unit: RATE, inlay, peer: ['Varnish ESI', varnish], target: { atLeast } };
  }
}

/** @type {Row} */
export const miss = {
  about: 'a miss, with the scan for blocks and compression',
  parts,
  measure: (plan) => besideEsi(plan, { name: 'Miss', serve: 'page', terms: { pages: Infinity, cached: false }, atLeast: 1.25 }),
};

/** @type {Row} */
export const filled = {
  about: "a signed-in reader's page, with its blocks filled",
  parts,
  measure: (plan) => besideEsi(plan, { name: 'Bypass', serve: 'gzipped', terms: SIGNED_IN, atLeast: 1.5 }),
};

/** @type {Row} */
export const bypass = {
  about: "a signed-in reader's page that the origin says has no blocks, and a large download",
  parts: [...parts, 'download'],
  async *measure(plan) {
    const { origin } = plan.rig;
    const servers = [await plan.rig.inlay(), await plan.rig.nginx()];
    /** @param {string} part @param {string} work @param {import('../origin.mjs').Resource} resource @param {Partial<import('../job.mjs').Terms>} terms */
    const besideNginx = async (part, work, resource, terms) => {
      const jobs = servers.map((server) => job(server, resource, terms));
      const [inlay, nginx] = await race(plan, jobs);
      return { part, work, unit: RATE, inlay, peer: /** @type {[string, number]} */ ([jobs[1].server.name, nginx]), target: { atLeast: 0.8 } };
    };
    for (const { part, page, size } of pages(plan)) {
      const plain = origin.page(page, 'plain');
      yield besideNginx(part, `Bypass, ${size}, said to have no blocks`, { ...plain, prefix: `${plain.prefix}no-markers/` }, SIGNED_IN);
    }
    if (plan.wants('download')) {
      const file = origin.file('download.mp4', randomBytes(DOWNLOAD_MEGABYTES * 1e6), false);
      yield besideNginx('download', `A ${DOWNLOAD_MEGABYTES} MB download`, file, { cached: false, connections: 4, coding: /^identity$/, long: true });
    }
  },
};
