// The site dictionary: hits as dcz, and the bytes of a page in a browser, in Redis and on disk.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { startBrowser } from '../../lib/browser.mjs';
import { decoded, inParallel, LOOPBACK, request } from '../../lib/net.mjs';
import { needPackages } from '../../lib/packages.mjs';
import { run, scratch, until } from '../../lib/processes.mjs';
import { startInlay, startRedis, startWordPress } from '../../lib/servers.mjs';
import { writeStories } from '../capture.mjs';
import { BROWSER, check, fill, job } from '../job.mjs';
import { distinctPost, resized, withBlocks } from '../pages.mjs';
import { race } from '../race.mjs';
import { RATE, rounded } from '../report.mjs';
import { writer } from '../text.mjs';
import { noBlocks } from './hits.mjs';

/** @typedef {import('../command.mjs').Row} Row */
/** @typedef {import('../pages.mjs').Site} Site */

/** Pages that a node gets before its dictionary is waited for. */
export const SAMPLE = 130;
/** On saved pages of real newspapers, about this share of the text is a page's own. */
const OWN_SHARE = 0.2;

/** Waits until a page offers a dictionary, and gives its path. @param {() => Promise<import('../../lib/net.mjs').Reply>} page */
export async function offered(page) {
  let path = '';
  await until('a dictionary', async () => Boolean((path = /<([^>]+)>; rel="compression-dictionary"/.exec(String((await page()).headers.link))?.[1] ?? '')));
  return path;
}

/** The terms of a browser that has taken the dictionary of a job's pages. @param {import('../job.mjs').Job} pages */
export async function withDictionary(pages) {
  await fill(pages);
  const text = decoded(await request(pages.port, await offered(() => check(pages, 0)), { headers: BROWSER }));
  const file = join(scratch('dictionary'), 'text');
  writeFileSync(file, text);
  const hash = createHash('sha256').update(text).digest('base64');
  return {
    headers: { ...BROWSER, 'Accept-Encoding': 'gzip, deflate, br, zstd, dcb, dcz', 'Available-Dictionary': `:${hash}:` },
    coding: /^dcz$/,
    decode: (/** @type {import('../../lib/net.mjs').Reply} */ { body }) => execFileSync('zstd', ['-dc', '-D', file], { input: body, maxBuffer: 1 << 24 }),
  };
}

/** Large pages that share most of their text. @param {Site} site @param {number} bytes */
export function largePages(site, bytes) {
  const shared = resized(site, bytes * (1 - OWN_SHARE));
  return (/** @type {number} */ number) => {
    const write = writer(number);
    let own = '';
    while (shared.length + own.length < bytes) own += write.filler();
    return shared.replace(/<main[^>]*>/, (tag) => tag + own);
  };
}

/** @type {{part: string, blocks: number, atLeast: number, pages: (site: Site) => (number: number) => string}[]} */
const SHAPES = [
  { part: 'post', blocks: 3, atLeast: 1.5, pages: (site) => (number) => distinctPost(site, number) },
  { part: '250k10', blocks: 10, atLeast: 2, pages: (site) => largePages(site, 250_000) },
  { part: '1000k50', blocks: 50, atLeast: 2, pages: (site) => largePages(site, 1_000_000) },
];

/** @type {Row} */
export const dcz = {
  about: 'hits for a browser that has the dictionary',
  parts: SHAPES.map(({ part }) => part),
  async *measure(plan) {
    const { origin, site } = plan.rig;
    const peer = await plan.rig.nginx();
    for (const { part, blocks, atLeast, pages } of SHAPES.filter(({ part }) => plan.wants(part))) {
      const htmlAt = pages(site);
      const pageAt = (/** @type {number} */ number) => withBlocks(`dcz-${part}`, htmlAt(number), blocks);
      const node = await plan.rig.inlay();
      const series = origin.series(part, pageAt, 'marked');
      const jobs = [job(node, series, await withDictionary(job(node, series, { pages: SAMPLE }))), job(peer, origin.page(pageAt(0), 'plain'))];
      const [inlay, nginx] = await race(plan, jobs);
      const [ours, theirs] = await Promise.all(jobs.map(async (each) => rounded((await check(each, 0)).body.length / 1000)));
      const work = `Hit, ${rounded(series.expected(0).length / 1000)} KB and ${blocks} blocks, dcz`;
      yield { part, work, note: `${ours} KB against ${theirs} KB`, unit: RATE, inlay, peer: noBlocks(jobs[1], nginx), target: { atLeast } };
      await node.stop();
    }
  },
};

/** Browsers take such a name for a secure context. */
const HOST = 'news.localhost';
const STORED = 100;
const VIEWED = 20;

/** @param {number[]} values */
const mean = (values) => values.reduce((sum, value) => sum + value) / values.length;

/** Each gives a node's settings, and how many bytes its pages take there. */
const STORES = {
  'in Redis': async () => {
    const redis = await startRedis();
    const usage = "local sum = 0 for _, key in ipairs(redis.call('keys', '*pages:*')) do sum = sum + redis.call('memory', 'usage', key, 'samples', 0) end return sum";
    return { settings: { redis: redis.url }, size: () => run(['redis-cli', '-p', String(redis.port), 'eval', usage, '0']), stop: redis.stop };
  },
  'on disk': async () => ({
    settings: {},
    size: (/** @type {string} */ node) => run(['sqlite3', join(node, 'state/pages.db'), 'SELECT page_count * page_size FROM pragma_page_count, pragma_page_size']),
    stop: async () => {},
  }),
};

/** The mean size of pages that neither Chromium nor the node has seen. @param {number} port @param {string[]} paths */
async function laterViews(port, paths) {
  const browser = await startBrowser(HOST, port);
  let visit = 0;
  await until('Chromium to use the dictionary', async () => (await browser.view(`http://${HOST}/?visit=${visit++}`)).contentEncoding === 'dcz');
  const sizes = [];
  for (const path of paths) sizes.push((await browser.view(`http://${HOST}${path}`)).encodedBodySize);
  await browser.stop();
  return mean(sizes);
}

/** @type {Row} */
export const smaller = {
  about: "the bytes of a real WordPress's pages, with the plugin: in Chromium, in Redis and on disk",
  parts: ['twentytwentyfive', 'twentytwentyone'],
  async *measure(plan) {
    needPackages('sqlite3');
    const wordpress = await startWordPress(`http://${HOST}`, 'newest');
    const all = (await writeStories(wordpress)).map(({ link }) => new URL(link).pathname);
    const paths = (/** @type {number} */ from, /** @type {number} */ count) => Array.from({ length: count }, (_, i) => all[((from + i) * 37) % all.length]);
    await wordpress.addPlugin();
    for (const part of ['twentytwentyfive', 'twentytwentyone'].filter(plan.wants)) {
      await wordpress.php(`switch_theme('${part}'); update_option('theme_switched', false);`);
      for (const [where, open] of Object.entries(STORES)) {
        const store = await open();
        const node = await startInlay({ origin: `http://${LOOPBACK}:${wordpress.port}`, ...store.settings });
        const constants = `<?php define('INLAY_ADMIN_URL', 'http://${LOOPBACK}:${node.adminPort}'); define('INLAY_TOKEN', '${node.token}');`;
        writeFileSync(join(wordpress.directory, `www/wp-content/mu-plugins/bench.php`), constants);
        const get = (/** @type {string} */ path) => request(node.port, path, { headers: { ...BROWSER, Host: HOST } });
        /** @param {string[]} some @returns {Promise<[string, number]>} */
        const gzipped = async (some) => {
          /** @type {number[]} */
          const sizes = [];
          await inParallel(some.length, 2, async (i) => sizes.push(gzipSync(decoded(await get(some[i]))).length));
          return ['gzip -6', mean(sizes)];
        };
        await gzipped(paths(0, SAMPLE));
        const dictionary = await get(await offered(() => get(all[0])));
        const before = Number(await store.size(node.directory));
        const peer = await gzipped(paths(SAMPLE, STORED));
        const inlay = (Number(await store.size(node.directory)) - before) / STORED;
        yield { part, work: `A page ${where}, ${part}`, unit: 'B', inlay, peer, target: { atMost: 0.35 } };
        if ('redis' in store.settings) {
          const unseen = paths(SAMPLE + STORED, VIEWED);
          const view = await laterViews(node.port, unseen);
          const note = `after a dictionary of ${rounded(dictionary.body.length / 1000)} KB`;
          yield { part, work: `A later page view in Chromium, ${part}`, note, unit: 'B', inlay: view, peer: await gzipped(unseen), target: { atMost: 0.25 } };
        }
        await Promise.all([node.stop(), store.stop()]);
      }
    }
    wordpress.stop();
  },
};
