// The method of every rate: warm up, then interleaved rounds with checks on both sides, and the median.
import { median } from '../lib/statistics.mjs';
import { compilerSeconds } from '../lib/usage.mjs';
import { check, firstWhole } from './job.mjs';
import { load } from './load.mjs';
import { rounded } from './report.mjs';

/** @typedef {import('./job.mjs').Job} Job */

/**
 * @typedef {object} Plan
 * @property {import('./rig.mjs').Rig} rig
 * @property {number} rounds
 * @property {number} seconds of each round
 * @property {number} warmup the most seconds that a JVM gets to settle
 * @property {boolean} hold
 * @property {(part: string) => boolean} wants whether this part of the row was asked for
 */

const HOLD_MINUTES = 10;
/** A JVM is warm once its compilers take less than this share of its CPU time, for so many seconds on end. */
const [SETTLED, CALM_SECONDS] = [0.025, 2];
const TRIAL_SECONDS = 0.4;

/** Loads a job for a while. @param {Job} job @param {number} seconds */
export async function warmingLoad(job, seconds) {
  const { jvm } = job.server;
  const before = jvm ? compilerSeconds(jvm) : 0;
  const result = await load(job, seconds);
  return { ...result, settled: !jvm || compilerSeconds(jvm) - before < SETTLED * result.cpu };
}

/** Also picks the fastest of the server's ports. @param {Plan} plan @param {Job} job */
export async function warm(plan, job) {
  await job.everySecond?.();
  await firstWhole(job);
  if (job.server.jvm) {
    let calm = 0;
    for (let spent = 0; spent < plan.warmup && calm < CALM_SECONDS; spent++) calm = (await warmingLoad(job, 1)).settled ? calm + 1 : 0;
    if (calm === 0) console.error(`  Inlay was still compiling after ${plan.warmup} s of ${job.prefix}; --warmup gives it longer.`);
    if (plan.hold) await hold(job);
    return;
  }
  const trials = [];
  for (const port of job.server.ports) trials.push({ port, ...(await load({ ...job, port }, TRIAL_SECONDS)) });
  job.port = trials.sort((a, b) => b.perCpuSecond - a.perCpuSecond)[0].port;
}

/** @param {Job} job */
async function hold(job) {
  console.log(`Inlay is warm: pid ${job.server.jvm}, port ${job.port}, path ${job.prefix}0. The load ends with Ctrl-C or in ${HOLD_MINUTES} minutes.`);
  for (let spent = 0; spent < HOLD_MINUTES * 60; spent += 5) {
    const { perSecond, perCpuSecond } = await load(job, 5);
    console.log(`${Math.round(perSecond)} a second, ${(1e6 / perCpuSecond).toFixed(1)} µs of CPU each`);
  }
  process.exit(0);
}

/**
 * Takes a measurement between two checks of the body, and makes sure that it was of hits, or of none.
 * @template {{requests: number}} T
 * @param {Plan} plan
 * @param {Job} job
 * @param {() => Promise<T>} measure
 */
export async function checked({ rig }, job, measure) {
  const last = job.pages === Infinity ? 1 : job.pages - 1;
  const checkBodies = () => Promise.all([...new Set([0, last])].map((number) => check(job, number)));
  await job.everySecond?.();
  await checkBodies();
  const before = await rig.origin.requests();
  const result = await measure();
  const fetches = (await rig.origin.requests()) - before - 1;
  await checkBodies();
  if (result.requests === 0) throw new Error(`${job.server.name} answered nothing under load`);
  // Fragments are fetched now and then even when every page is a hit.
  if (job.cached ? fetches > 60 + result.requests / 1000 : fetches < Math.floor(result.requests)) {
    throw new Error(`${job.server.name} asked the origin ${fetches} times for ${result.requests} of ${job.prefix}`);
  }
  return result;
}

/**
 * The median of each job's measurements, taken in turn.
 * @param {Plan} plan
 * @param {Job[]} jobs
 * @param {(job: Job) => Promise<number>} measure
 */
export async function interleaved(plan, jobs, measure) {
  const figures = jobs.map(() => /** @type {number[]} */ ([]));
  for (let round = 0; round < plan.rounds; round++) {
    for (const [i, job] of jobs.entries()) figures[i].push(await measure(job));
  }
  return figures.map(median);
}

/**
 * Each job's requests per second of its server's CPU. Inlay's comes first. Every build of a server runs in every round,
 * and the job is left with the fastest.
 * @param {Plan} plan
 * @param {Job[]} jobs
 */
export async function race(plan, jobs) {
  const entries = jobs.map((job) => job.server.builds?.map((server) => ({ ...job, server, port: server.ports[0] })) ?? [job]);
  const all = entries.flat();
  for (const job of all) await warm(plan, job);
  const rates = await interleaved(plan, all, async (job) => (await checked(plan, job, () => load(job, plan.seconds))).perCpuSecond);
  const rateOf = (/** @type {Job} */ job) => rates[all.indexOf(job)];
  console.error(`  ${all.map((job) => `${job.server.name} ${rounded(1e6 / rateOf(job))} µs`).join(', ')}`);
  return entries.map((builds, i) => {
    const [fastest] = builds.sort((a, b) => rateOf(b) - rateOf(a));
    Object.assign(jobs[i], fastest);
    return rateOf(fastest);
  });
}
