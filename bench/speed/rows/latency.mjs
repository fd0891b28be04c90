// The slowest hits, while slots turn over and pages are purged.
import { fileURLToPath } from 'node:url';
import { run } from '../../lib/processes.mjs';
import { check, fill, job } from '../job.mjs';
import { load, withEvents } from '../load.mjs';
import { BLOCKS } from '../origin.mjs';
import { usualPost } from '../pages.mjs';
import { checked, interleaved, race } from '../race.mjs';
import { rounded } from '../report.mjs';
import { noBlocks } from './hits.mjs';

/** @typedef {import('../job.mjs').Job} Job */

const PACED = fileURLToPath(new URL('../paced.mjs', import.meta.url));
const PAGES = 100;
const SLOT_SECONDS = 2;
/** At one a second, the code that purges and refetches would stay uncompiled for all of the row. */
const WARMING_PURGES = 1_000;

/** @param {Job} job @param {number} rate @param {number} seconds @returns {Promise<{requests: number, p99: number}>} */
async function paced(job, rate, seconds) {
  const { port, prefix, pages, headers } = job;
  const order = JSON.stringify({ port, prefix, pages, headers, connections: 256, rate, seconds });
  return JSON.parse(await withEvents(job, () => run([process.execPath, PACED, order])));
}

/** @type {import('../command.mjs').Row} */
export const latency = {
  about: 'p99 at half of peak load, across slot changes and purges, in rounds of two slots',
  async *measure(plan) {
    const { rig } = plan;
    const post = usualPost(rig.site);
    const node = await rig.inlay({ blocks: { ...BLOCKS, list: { ...BLOCKS.list, slot: `${SLOT_SECONDS}s` } } });
    let purges = 0;
    const everySecond = () => node.admin('POST', '/purge', { tags: [`post-${++purges % PAGES}`] });
    const jobs = [
      job(node, rig.origin.page(post, 'marked'), { pages: PAGES, everySecond }),
      job(await rig.nginx(), rig.origin.page(post, 'plain'), { pages: PAGES }),
    ];
    await fill(jobs[0]);
    for (let i = 0; i < WARMING_PURGES; i++) await everySecond().then(() => check(jobs[0], purges % PAGES));
    await race({ ...plan, rounds: 1 }, jobs);
    /** @type {Map<Job, number>} */
    const rates = new Map();
    for (const each of jobs) rates.set(each, (await load(each, plan.seconds)).perSecond / 2);
    const p99 = async (/** @type {Job} */ each) => (await checked(plan, each, () => paced(each, Number(rates.get(each)), plan.seconds * 2 * SLOT_SECONDS))).p99;
    const [inlay, nginx] = await interleaved(plan, jobs, p99);
    const note = `at ${[...rates.values()].map(rounded).join(' and ')} a second`;
    yield { part: '', work: 'p99 at half of peak load', note, unit: 'ms', inlay, peer: noBlocks(jobs[1], nginx), target: { within: 1 } };
  },
};
