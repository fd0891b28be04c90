// Hits on one hot page.
import { selfSigned } from '../../lib/certificates.mjs';
import { freePort, LOOPBACK } from '../../lib/net.mjs';
import { BROWSER, check, firstWhole, job } from '../job.mjs';
import { load } from '../load.mjs';
import { HOST, resized, usualPost, withBlocks } from '../pages.mjs';
import { race } from '../race.mjs';
import { RATE, rounded } from '../report.mjs';

/** @typedef {import('../command.mjs').Row} Row */
/** @typedef {import('../job.mjs').Job} Job */

/** @param {import('../rig.mjs').Rig} rig */
const allThree = async (rig) => /** @type {const} */ ([await rig.inlay(), await rig.varnish(), await rig.nginx()]);

/**
 * Inlay with markers, Varnish with ESI tags, and nginx with the blocks in place.
 * @param {import('../rig.mjs').Rig} rig
 * @param {readonly import('../rig.mjs').Contender[]} servers
 * @param {import('../pages.mjs').Page} page
 */
function threeWays({ origin }, servers, page) {
  const dialects = /** @type {const} */ (['marked', 'esi', 'plain']);
  return servers.map((server, i) => job(server, origin.page(page, page.parts.length > 1 ? dialects[i] : 'plain')));
}

/** @param {Job[]} jobs of all three @param {number} varnish @param {number} nginx @returns {[string, number]} */
const faster = (jobs, varnish, nginx) => (varnish > nginx ? ['Varnish', varnish] : [jobs[2].server.name, nginx]);

/** @param {Job} job nginx's, after a race @param {number} figure @returns {[string, number]} */
export const noBlocks = (job, figure) => [`${job.server.name}, no blocks`, figure];

/** @type {Row} */
export const blocks = {
  about: 'a hit on a WordPress post with three blocks, in both themes',
  parts: ['block-theme', 'classic-theme'],
  async *measure(plan) {
    const { rig } = plan;
    const servers = await allThree(rig);
    for (const [part, html] of [['block-theme', rig.site.blockTheme], ['classic-theme', rig.site.classicTheme]]) {
      if (!plan.wants(part)) continue;
      const jobs = threeWays(rig, servers, withBlocks(part, html, 3));
      const [inlay, varnish, nginx] = await race(plan, jobs);
      const work = `Hit, ${Math.round(jobs[0].expected(0).length / 1000)} KB, three blocks, gzip, ${part.replace('-', ' ')}`;
      yield { part, work, unit: RATE, inlay, peer: ['Varnish ESI', varnish], target: { atLeast: 15 } };
      yield { part, work, unit: RATE, inlay, peer: noBlocks(jobs[2], nginx), target: { atLeast: 1.3 } };
    }
  },
};

/** @type {Row} */
export const plain = {
  about: 'a hit with no blocks, a 304 and a small static file',
  parts: ['page', '304', 'static'],
  async *measure(plan) {
    const { origin, site } = plan.rig;
    const servers = await allThree(plan.rig);
    const page = origin.page(usualPost(site), 'plain');
    const styles = origin.file('style.css', Buffer.from(site.styles));
    const revalidating = async (/** @type {import('../rig.mjs').Contender} */ server) => {
      const { etag = '' } = (await check(job(server, page), 0)).headers;
      return job(server, page, { headers: { ...BROWSER, 'If-None-Match': etag }, status: 304 });
    };
    const headers = { ...BROWSER, Accept: 'text/css,*/*;q=0.1', 'Sec-Fetch-Dest': 'style', 'Sec-Fetch-Mode': 'no-cors' };
    for (const { part, work, jobs } of [
      { part: 'page', work: 'Hit with no blocks', jobs: servers.map((server) => job(server, page)) },
      { part: '304', work: 'A 304', jobs: await Promise.all(servers.map(revalidating)) },
      { part: 'static', work: 'A small static file', jobs: servers.map((server) => job(server, styles, { headers })) },
    ]) {
      if (!plan.wants(part)) continue;
      const [inlay, varnish, nginx] = await race(plan, jobs);
      yield { part, work, unit: RATE, inlay, peer: faster(jobs, varnish, nginx), target: { atLeast: 1.25 } };
    }
  },
};

/** Inlay and Varnish on the usual post. @param {import('../rig.mjs').Rig} rig @param {Partial<import('../job.mjs').Terms>} terms */
export async function againstEsi(rig, terms) {
  const post = usualPost(rig.site);
  return [job(await rig.inlay(), rig.origin.page(post, 'marked'), terms), job(await rig.varnish(), rig.origin.page(post, 'esi'), terms)];
}

/** @type {Row} */
export const identity = {
  about: 'a hit for a reader who takes no compression',
  async *measure(plan) {
    const terms = { headers: { ...BROWSER, 'Accept-Encoding': 'identity' }, coding: /^identity$/ };
    const [inlay, varnish] = await race(plan, await againstEsi(plan.rig, terms));
    yield { part: '', work: 'Hit, three blocks, no compression', unit: RATE, inlay, peer: ['Varnish ESI', varnish], target: { atLeast: 2 } };
  },
};

/** @type {Row} */
export const tls = {
  about: 'a hit over TLS and HTTP/2',
  async *measure(plan) {
    const { rig } = plan;
    const { cert, key } = await selfSigned(HOST);
    const port = await freePort();
    const node = await rig.inlay({ tls: { listen: `${LOOPBACK}:${port}`, cert, key } });
    const post = usualPost(rig.site);
    const jobs = [
      job({ ...node, ports: [port] }, rig.origin.page(post, 'marked'), { cert }),
      job(await rig.nginx({ cert, key }), rig.origin.page(post, 'plain'), { cert }),
    ];
    const [inlay, nginx] = await race(plan, jobs);
    yield { part: '', work: 'Hit, three blocks, TLS and HTTP/2', unit: RATE, inlay, peer: noBlocks(jobs[1], nginx), target: { atLeast: 1 } };
  },
};

const HOT_SECONDS = 3;

/** @type {Row} */
export const bytes = {
  about: 'the size of a hot page, to a current browser',
  async *measure({ rig }) {
    const terms = { headers: { ...BROWSER, 'Accept-Encoding': 'gzip, deflate, br, zstd' }, coding: /^(gzip|br|zstd)$/ };
    const replies = [];
    for (const reader of await againstEsi(rig, terms)) {
      await firstWhole(reader);
      await load(reader, HOT_SECONDS);
      replies.push(await check(reader, 0));
    }
    const [inlay, varnish] = replies.map(({ body }) => body.length);
    const work = `Body of a page with three blocks, ${HOT_SECONDS} s after it got hot`;
    const note = replies[0].headers['content-encoding'];
    yield { part: '', work, note, unit: 'B', inlay, peer: ['Varnish ESI', varnish], target: { atMost: 0.85 } };
  },
};

/** @param {number} kilobytes @param {number} count of blocks */
const shape = (kilobytes, count) => ({
  part: `${kilobytes}k${count}`,
  work: `Hit, ${kilobytes.toLocaleString('en')} KB and ${count} blocks`,
  /** @param {import('../pages.mjs').Site} site */
  page: (site) => withBlocks(`${kilobytes}k${count}`, resized(site, kilobytes * 1000), count),
});

export const LARGE_SHAPES = [shape(250, 10), shape(250, 50), shape(1000, 10), shape(1000, 50)];
const SMALL_SHAPES = [shape(5, 0), shape(5, 3), shape(100, 50)];

/** @type {Row} */
export const large = {
  about: 'hits at 250 KB and 1 MB, with 10 and 50 blocks',
  parts: LARGE_SHAPES.map(({ part }) => part),
  async *measure(plan) {
    const { origin, site } = plan.rig;
    const [node, peer] = [await plan.rig.inlay(), await plan.rig.nginx()];
    for (const { part, work, page } of LARGE_SHAPES.filter(({ part }) => plan.wants(part))) {
      const jobs = [job(node, origin.page(page(site), 'marked')), job(peer, origin.page(page(site), 'plain'))];
      const [inlay, nginx] = await race(plan, jobs);
      const note = `${rounded((await check(jobs[1], 0)).body.length / 1000)} KB as gzip`;
      yield { part, work, note, unit: RATE, inlay, peer: noBlocks(jobs[1], nginx), target: { atLeast: 1.1 } };
    }
  },
};

/** @type {Row} */
export const sweep = {
  about: 'hits on a tiny page, and on a usual one with 50 blocks, in rounds of half the length',
  parts: SMALL_SHAPES.map(({ part }) => part),
  async *measure(plan) {
    const { rig } = plan;
    const servers = await allThree(rig);
    for (const { part, work, page } of SMALL_SHAPES.filter(({ part }) => plan.wants(part))) {
      const shaped = page(rig.site);
      const jobs = threeWays(rig, servers, shaped);
      const [inlay, varnish, nginx] = await race({ ...plan, seconds: plan.seconds / 2 }, jobs);
      const line = { part, work, unit: RATE, inlay };
      const hasBlocks = shaped.parts.length > 1;
      if (hasBlocks) yield { ...line, peer: ['Varnish ESI', varnish] };
      yield { ...line, peer: hasBlocks ? noBlocks(jobs[2], nginx) : faster(jobs, varnish, nginx) };
    }
  },
};
