// A whole site in memory: hits spread over it, and what it takes to hold.
import { request } from '../../lib/net.mjs';
import { run, until } from '../../lib/processes.mjs';
import { memoryBytes, residentBetween } from '../../lib/usage.mjs';
import { fill, job } from '../job.mjs';
import { distinctPost, HOST, withBlocks } from '../pages.mjs';
import { race } from '../race.mjs';
import { RATE } from '../report.mjs';
import { pin } from '../rig.mjs';

const PAGES = 20_000;
/** Memory is counted from here on, to leave out what a server needs before it holds anything. */
const FIRST = 2_000;

/** Resident memory, with the Java heap counted as what survives a full collection. @param {number} pid */
async function liveBytes(pid) {
  const jcmd = (/** @type {string} */ order) => run(['jcmd', String(pid), order]);
  const live = /^Total +\d+ +(\d+)/m.exec(await jcmd('GC.class_histogram'));
  const heap = [...(await jcmd('GC.heap_info')).matchAll(/0x[0-9a-f]+/g)].map(Number);
  if (!live || heap.length < 2) throw new Error("cannot find the heap in jcmd's output; use the serial, parallel or G1 collector");
  return memoryBytes(pid) - residentBetween(pid, Math.min(...heap), Math.max(...heap)) + Number(live[1]);
}

/** Stores every page. @param {import('../job.mjs').Job} job @returns {Promise<{live: number, resident: number}>} KB per page */
async function fillAndWeigh(job) {
  const { jvm, pids } = job.server;
  const weigh = async () => ({ resident: memoryBytes(pids[0]), live: jvm ? await liveBytes(jvm) : memoryBytes(pids[0]) });
  await fill(job, 0, FIRST);
  const before = await weigh();
  await fill(job, FIRST);
  const after = await weigh();
  const perPage = (/** @type {'live' | 'resident'} */ kind) => (after[kind] - before[kind]) / (PAGES - FIRST) / 1000;
  return { live: perPage('live'), resident: perPage('resident') };
}

/** @type {import('../command.mjs').Row} */
export const many = {
  about: '20,000 pages read evenly while a block changes every second; memory per page',
  async *measure(plan) {
    const { origin, site, cores } = plan.rig;
    const postAt = (/** @type {number} */ number) => withBlocks('post', distinctPost(site, number), 3);
    const node = await plan.rig.inlay({ pages: { memory: '1GB' } });
    // Filling is not timed, so the two do it side by side on a core each.
    const peer = await plan.rig.varnish(cores.load);
    const changeThen = (/** @type {() => Promise<unknown>} */ tell) => () => {
      origin.changeOdds();
      return tell();
    };
    const fragment = (/** @type {string} */ method) => request(peer.port, '/fragment?n=0', { method, headers: { Host: HOST } });
    // A fetch that is under way outlives a PURGE in Varnish, so one purge may not be enough.
    const purgeOdds = () => until('Varnish to show the new odds', async () => String((await fragment('PURGE').then(() => fragment('GET'))).body) === origin.odds());
    const jobs = [
      job(node, origin.series('posts', postAt, 'marked'), { pages: PAGES, everySecond: changeThen(node.pushOdds) }),
      job(peer, origin.series('posts', postAt, 'esi'), { pages: PAGES, everySecond: changeThen(purgeOdds) }),
    ];
    const [ours, theirs] = await Promise.all(jobs.map(fillAndWeigh));
    await pin(peer.pid, cores.server);
    const memory = { part: '', unit: 'KB', peer: /** @type {[string, number]} */ (['Varnish ESI', theirs.resident]) };
    yield { ...memory, work: 'Resident memory per stored page', inlay: ours.resident, target: { atMost: 1 } };
    yield { ...memory, work: 'The same, without garbage and unused heap', inlay: ours.live };

    const [inlay, varnish] = await race(plan, jobs);
    const work = '20,000 pages, one block changing every second';
    yield { part: '', work, unit: RATE, inlay, peer: ['Varnish ESI', varnish], target: { atLeast: 15 } };
  },
};
