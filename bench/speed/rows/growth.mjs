// Whether the time for sites, certificates, a CDN's purges and a dictionary grows faster than their size.
import { once } from 'node:events';
import { createServer } from 'node:net';
import { createInterface } from 'node:readline';
import { selfSigned, startPebble } from '../../lib/certificates.mjs';
import { freePort, LOOPBACK } from '../../lib/net.mjs';
import { until } from '../../lib/processes.mjs';
import { startInlay } from '../../lib/servers.mjs';
import { median, millis } from '../../lib/statistics.mjs';
import { check, fill, job } from '../job.mjs';
import { withBlocks } from '../pages.mjs';
import { rounded } from '../report.mjs';
import { GROWTH } from './admin.mjs';
import { largePages, offered, SAMPLE } from './dictionary.mjs';
import { furtherSites } from './sites.mjs';

/** @typedef {import('../race.mjs').Plan} Plan */
/** @typedef {(plan: Plan, size: number) => Promise<Record<string, number>>} Timings milliseconds, by what took them */

/** @param {Plan} plan @param {() => Promise<unknown>} task */
async function medianMillis({ rounds }, task) {
  const times = [];
  for (let round = 0; round < rounds; round++) times.push(await millis(task));
  return median(times);
}

/** @type {Timings} */
async function sites(plan, count) {
  const node = await plan.rig.inlay({ sites: furtherSites(plan.rig, count - 1) });
  const Start = performance.now() - node.startedAt;
  const Reload = await medianMillis(plan, () => node.admin('POST', '/reload'));
  const Scrape = await medianMillis(plan, () => node.admin('GET', '/metrics'));
  await node.stop();
  return { Start, Reload, Scrape };
}

/** @type {Timings} */
async function certificates({ rig }, count) {
  const port = await freePort();
  const api = await selfSigned('localhost');
  const pebble = await startPebble(api, port);
  const acme = { email: 'ops@news.example', directory: pebble.url, ca: api.cert };
  const hosts = Array.from({ length: count }, (_, i) => `site-${i}.example`);
  const settings = { origin: `http://${LOOPBACK}:${rig.origin.port}`, hosts, tls: { listen: `${LOOPBACK}:${await freePort()}`, acme } };
  const node = await startInlay(settings, { port, core: rig.cores.server });
  const time = await millis(() => until('every certificate', async () => node.log().match(/Got a certificate/g)?.length === count, 300));
  await Promise.all([node.stop(), pebble.stop()]);
  return { 'Getting every certificate': time };
}

/** @type {Timings} */
async function cdn(plan, count) {
  const purged = new Set();
  // Node's HTTP server refuses the method PURGEKEYS.
  const api = createServer((socket) =>
    createInterface(socket).on('line', (line) => {
      for (const tag of /^xkey-purge: (.*)/i.exec(line)?.[1].split(' ') ?? []) purged.add(tag);
      if (line === '') socket.write('HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n', () => api.emit('purged'));
    }),
  );
  const port = await freePort();
  await once(api.listen(port, LOOPBACK), 'listening');
  const node = await plan.rig.inlay({ cdn: { kind: 'varnish', url: `http://${LOOPBACK}:${port}` } });
  await until("the new CDN's first purge", async () => purged.size > 0);
  let serial = 0;
  const times = [];
  for (let round = 0; round < plan.rounds; round++) {
    await until('the repeats to end', async () => /^inlay_cdn_tags_waiting.*} 0/m.test(await node.admin('GET', '/metrics')));
    purged.clear();
    const tags = Array.from({ length: count }, () => `post-${++serial}`);
    const began = performance.now();
    await node.admin('POST', '/purge', { tags });
    while (purged.size < count) await once(api, 'purged', { signal: AbortSignal.timeout(30_000) });
    times.push(performance.now() - began);
  }
  await node.stop();
  api.close();
  return { 'A purge, until the CDN has it': median(times) };
}

/** @type {Timings} */
async function dictionary({ rig }, kilobytes) {
  const htmlAt = largePages(rig.site, kilobytes * 1000);
  const node = await rig.inlay();
  const series = rig.origin.series(`growth-${kilobytes}`, (number) => withBlocks('growth', htmlAt(number), 3), 'marked');
  const pages = job(node, series, { pages: SAMPLE });
  await fill(pages);
  const time = await millis(() => offered(() => check(pages, 0)));
  await node.stop();
  return { [`From ${SAMPLE} pages to a dictionary`]: time };
}

const PARTS = {
  sites: { timings: sites, usual: 100, things: 'sites' },
  certificates: { timings: certificates, usual: 10, things: 'hosts' },
  cdn: { timings: cdn, usual: 100, things: 'tags' },
  dictionary: { timings: dictionary, usual: 150, things: 'KB a page' },
};

/** @type {import('../command.mjs').Row} */
export const growth = {
  about: "sites, certificates, a CDN's purges and a dictionary, at usual and ten times usual size",
  parts: Object.keys(PARTS),
  async *measure(plan) {
    for (const [part, { timings, usual, things }] of Object.entries(PARTS)) {
      if (!plan.wants(part)) continue;
      const [small, large] = [await timings(plan, usual), await timings(plan, usual * 10)];
      for (const [what, inlay] of Object.entries(large)) {
        const work = `${what}, ${rounded(usual * 10)} ${things}`;
        yield { part, work, unit: 'ms', inlay, peer: [`Inlay, ${usual} ${things}`, small[what]], target: { atMost: GROWTH } };
      }
    }
  },
};
