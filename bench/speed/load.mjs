// Closed-loop load from wrk, or from h2load over TLS and HTTP/2. Any error fails it.
import { fileURLToPath } from 'node:url';
import { setTimeout as sleep } from 'node:timers/promises';
import { LOOPBACK } from '../lib/net.mjs';
import { run } from '../lib/processes.mjs';
import { cpuSeconds } from '../lib/usage.mjs';
import { http2Headers } from './job.mjs';

/** @typedef {import('./job.mjs').Job} Job */

const WALK = fileURLToPath(new URL('walk.lua', import.meta.url));
const STREAMS = 4;
const OVERRUN_SECONDS = 30;
const TICK_SECONDS = 0.01;
let loads = 0;

/** @param {Record<string, string>} headers */
const headerOptions = (headers) => Object.entries(headers).flatMap(([name, value]) => ['-H', `${name}: ${value}`]);

/** @param {Job} job @param {number} seconds */
async function wrk(job, seconds) {
  const url = `http://${LOOPBACK}:${job.port}${job.prefix}`;
  const [first, limit] = job.pages === Infinity ? [++loads * 1e7, 1e13] : [++loads * 7919, job.pages];
  const target = job.pages === 1 ? [`${url}0`] : ['-s', WALK, url, String(first), String(limit)];
  // wrk counts in whole seconds, but reports as usual when it is interrupted.
  const timed = ['timeout', '--foreground', '--preserve-status', '-s', 'INT', String(seconds), 'wrk'];
  const limits = ['-d', String(Math.ceil(seconds) + 1), '--timeout', String(OVERRUN_SECONDS)];
  const output = await run([...timed, ...limits, '-t1', '-c', String(job.connections), ...headerOptions(job.headers), ...target]);
  const summary = /(\d+) requests in .*, ([\d.]+)(.?)B read/.exec(output);
  if (!summary || /Socket errors|Non-2xx/.test(output)) throw new Error(`${job.server.name} failed under load:\n${output}`);
  const bytes = Number(summary[2]) * 1024 ** ['', 'K', 'M', 'G', 'T'].indexOf(summary[3]);
  return job.long ? bytes / job.expected(0).length : Number(summary[1]);
}

/** Requests a second in each port's last run of h2load. @type {Map<number, number>} */
const paces = new Map();

/** Sends as many requests as should take that long, since h2load 1.52 may never end a timed run. @param {Job} job @param {number} seconds */
async function h2load(job, seconds) {
  const count = Math.max(2000, Math.round((paces.get(job.port) ?? 0) * seconds));
  const shape = ['-c', String(job.connections / STREAMS), '-m', String(STREAMS), '-n', String(count)];
  const url = `https://${LOOPBACK}:${job.port}${job.prefix}0`;
  const options = [...shape, '--tls13-ciphers=TLS_AES_128_GCM_SHA256', ...headerOptions(http2Headers(job))];
  const output = await run(['timeout', '--foreground', String(2 * seconds + OVERRUN_SECONDS), 'h2load', ...options, url]);
  const summary = /protocol: h2[^]* ([\d.]+) req\/s[^]*status codes: (\d+) 2xx/.exec(output);
  if (Number(summary?.[2]) !== count || !output.includes(' 0 failed, 0 errored')) throw new Error(`${job.server.name} failed under load:\n${output}`);
  paces.set(job.port, Number(summary?.[1]));
  return count;
}

/**
 * Runs `main`, and `side` again and again until it ends. A failure of either is passed on.
 * @template T
 * @param {() => Promise<T>} main
 * @param {() => Promise<unknown>} side
 */
export async function alongside(main, side) {
  let going = true;
  const repeat = async () => {
    while (going) await side();
  };
  const [result] = await Promise.all([main().finally(() => (going = false)), repeat()]);
  return result;
}

/** Runs `main` while doing what the job does every second. @template T @param {Job} job @param {() => Promise<T>} main */
export function withEvents({ everySecond }, main) {
  if (!everySecond) return main();
  let due = performance.now() + 400;
  return alongside(main, async () => {
    await sleep(50);
    if (performance.now() < due) return;
    due += 1000;
    await everySecond();
  });
}

/** @param {Job} job @param {number} seconds */
export async function load(job, seconds) {
  const before = cpuSeconds(...job.server.pids);
  const began = performance.now();
  const requests = await withEvents(job, () => (job.cert ? h2load : wrk)(job, seconds));
  const elapsed = (performance.now() - began) / 1000;
  const cpu = cpuSeconds(...job.server.pids) - before;
  return { requests, perCpuSecond: requests / Math.max(cpu, TICK_SECONDS), perSecond: requests / elapsed, cpu };
}
