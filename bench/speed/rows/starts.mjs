// A node that has only just started, on a Redis that another has filled.
import { setTimeout as sleep } from 'node:timers/promises';
import { until } from '../../lib/processes.mjs';
import { median, quantile } from '../../lib/statistics.mjs';
import { ask, fill, firstWhole, job, verify } from '../job.mjs';
import { distinctPost, withBlocks } from '../pages.mjs';
import { checked, warmingLoad } from '../race.mjs';
import { rounded } from '../report.mjs';

/** @typedef {import('../race.mjs').Plan} Plan */

const COLD_PAGES = 1_000;
const SLICE_SECONDS = 0.5;
const PEAK_SLICES = 4;

/**
 * Stores pages in Redis, then measures a new node in each round.
 * @template T
 * @param {Plan} plan
 * @param {number} pages
 * @param {(job: import('../job.mjs').Job, node: Awaited<ReturnType<Plan['rig']['inlay']>>) => Promise<T>} measure
 */
async function onNewNodes({ rig, rounds }, pages, measure) {
  const resource = rig.origin.series('posts', (number) => withBlocks('post', distinctPost(rig.site, number), 3), 'marked');
  const first = await rig.inlay();
  await fill(job(first, resource, { pages }));
  await sleep(1000); // Pages go to Redis after their readers are answered.
  await first.stop();
  const results = [];
  for (let round = 0; round < rounds; round++) {
    const node = await rig.inlay({}, first.store);
    results.push(await measure(job(node, resource, { pages }), node));
    await node.stop();
  }
  return results;
}

/** @param {import('../../lib/net.mjs').Reply} reply */
const isHit = ({ headers }) => /\bhit\b/.test(String(headers['cache-status']));

/** @type {import('../command.mjs').Row} */
export const cold = {
  about: 'a page from Redis on a cold node',
  async *measure(plan) {
    const rounds = await onNewNodes(plan, COLD_PAGES + 1, async (reader, node) => {
      await node.connected();
      await firstWhole(reader);
      const times = [];
      for (let number = 1; number <= COLD_PAGES; number++) {
        const asked = performance.now();
        const reply = await ask(reader, number);
        times.push(performance.now() - asked);
        if (!isHit(verify(reader, number, reply))) throw new Error(`page ${number} did not come from Redis: ${reply.headers['cache-status']}`);
      }
      return times;
    });
    const note = `median of ${rounded(COLD_PAGES)}; p99 ${rounded(median(rounds.map((times) => quantile(times, 0.99))))} ms`;
    yield { part: '', work: 'A page from Redis on a cold node', note, unit: 'ms', inlay: median(rounds.map(median)), target: { under: 2 } };
  },
};

/** Loads a node until it is warm. @param {Plan} plan @param {import('../job.mjs').Job} reader */
async function climb(plan, reader) {
  const slices = [];
  let calm = 0;
  while (calm < PEAK_SLICES && slices.length * SLICE_SECONDS < plan.warmup * 1.5) {
    const slice = await warmingLoad(reader, SLICE_SECONDS);
    slices.push({ ...slice, endedAt: performance.now() });
    calm += Number(slice.settled);
  }
  const peak = median(slices.slice(-PEAK_SLICES).map(({ perCpuSecond }) => perCpuSecond));
  const reachedAt = Math.min(...slices.filter(({ perCpuSecond }) => perCpuSecond >= peak * 0.9).map(({ endedAt }) => endedAt));
  return { requests: slices.reduce((sum, { requests }) => sum + requests, 0), peak, reachedAt, calm };
}

/** @type {import('../command.mjs').Row} */
export const start = {
  about: 'from running bin/inlay to the first hit, and to nine tenths of peak',
  async *measure(plan) {
    const rounds = await onNewNodes(plan, 1, async (reader, { startedAt }) => {
      await until('a hit', async () => isHit(await firstWhole(reader)));
      const firstHit = (performance.now() - startedAt) / 1000;
      const { peak, reachedAt, calm } = await checked(plan, reader, () => climb(plan, reader));
      return { firstHit, peak, calm, nearPeak: (reachedAt - startedAt) / 1000 };
    });
    const middle = (/** @type {keyof typeof rounds[0]} */ figure) => median(rounds.map((round) => round[figure]));
    yield { part: '', work: 'Start to first hit', unit: 's', inlay: middle('firstHit'), target: { under: 1.5 } };
    if (middle('calm') === 0) throw new Error('the peak is unknown, as Inlay was still compiling; raise --warmup');
    const note = `peak ${rounded(middle('peak'))}/s`;
    yield { part: '', work: 'Start to nine tenths of peak', note, unit: 's', inlay: middle('nearPeak'), target: { under: 10 } };
  },
};
