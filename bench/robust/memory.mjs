// Fills a node's 256 MB with pages, then measures its peak resident memory through each kind of strain in turn.
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { request as httpRequest } from 'node:http';
import { connect } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { LOOPBACK, request } from '../lib/net.mjs';
import { needPackages } from '../lib/packages.mjs';
import { ROOT, run, until } from '../lib/processes.mjs';
import { startInlay } from '../lib/servers.mjs';
import { expectHuge, huge, startOrigin } from './memory-origin.mjs';

const LIMIT_MB = 512;
const FILLING_PAGES = 13_000; // of 24 KB each once compressed
const HOT = Array.from({ length: 200 }, (_, i) => `/page/hot-${i}`);
const HOLD_SECONDS = 20;

/** @type {Record<string, () => Promise<string>>} */
const CASES = {
  turnover: async () => {
    for (let round = 0; round < 2; round++) {
      await inlay.admin('POST', '/purge', { all: true });
      await fill();
    }
    return 'every page replaced twice';
  },
  urls: distinctUrls,
  idle: idleConnections,
  'slow-stored': async () => {
    await until('the long page to be stored', () => isHit('/long/1'));
    return slowReaders(() => '/long/1');
  },
  'slow-distinct': () => slowReaders((reader) => `/image/${reader}.jpg`),
  'slow-streamed': () => slowReaders((reader) => `/${reader % 2 ? 'private' : 'film'}/${reader}`),
  download: async () => {
    const [reply] = await once(httpRequest({ host: LOOPBACK, port: inlay.port, path: '/film/whole' }).end(), 'response');
    await expectHuge(reply);
    return '2 GB arrived whole';
  },
  upload: async () => {
    const sent = httpRequest({ host: LOOPBACK, port: inlay.port, path: '/upload', method: 'POST' });
    const answer = await text((await once(huge().pipe(sent), 'response'))[0]);
    if (answer !== 'whole') throw new Error(answer);
    return '2 GB arrived whole';
  },
};

/** @param {string} path */
async function isHit(path) {
  const reply = await request(inlay.port, path, { headers: { 'Accept-Encoding': 'gzip' } });
  return reply.status === 200 && String(reply.headers['cache-status']).includes('; hit');
}

async function hotMisses() {
  let misses = 0;
  for (const path of HOT) misses += (await isHit(path)) ? 0 : 1;
  return misses;
}

/** @param {string} prefix @param {number} count */
function crawl(prefix, count) {
  const script = join(ROOT, 'bench/robust/distinct.lua');
  return run(['wrk', '-t1', '-c32', '-d1h', '--timeout', '60s', '-s', script, `http://${LOOPBACK}:${inlay.port}`, '--', prefix, String(count)]);
}

async function fill() {
  await crawl('/page/', FILLING_PAGES);
  await until('the hot pages to be stored', async () => (await hotMisses()) === 0);
  return `${FILLING_PAGES} pages`;
}

async function distinctUrls() {
  const crawled = crawl('/junk/', 1_000_000).then(() => true);
  let reads = 0;
  let misses = 0;
  do {
    misses += await hotMisses();
    reads += HOT.length;
  } while (!(await Promise.race([crawled, sleep(2000)])));
  if (misses > 0) throw new Error(`${misses} of ${reads} reads of hot pages were misses`);
  return `1,000,000 URLs; all ${reads} reads of hot pages were hits`;
}

/** Sends a request, and from then on reads only when told to. @param {string} path @param {string} coding */
async function open(path, coding) {
  const reader = { status: '', ended: false, socket: connect({ host: LOOPBACK, port: inlay.port, onread: { buffer: Buffer.alloc(1024), callback } }) };
  /** @param {number} length @param {Uint8Array} bytes */
  function callback(length, bytes) {
    reader.status ||= Buffer.from(bytes).toString('latin1', 9, Math.min(length, 12));
    return false;
  }
  reader.socket.on('error', () => {}).on('close', () => (reader.ended = true));
  await once(reader.socket, 'connect');
  reader.socket.write(`GET ${path} HTTP/1.1\r\nHost: ${LOOPBACK}:${inlay.port}\r\nAccept-Encoding: ${coding}\r\n\r\n`);
  return reader;
}

/**
 * Keeps readers connected, letting each take 1 KB a second, while others must still get hits.
 * @param {Awaited<ReturnType<typeof open>>[]} readers
 */
async function hold(readers) {
  try {
    await until('every reader to be answered', () => readers.every((reader) => reader.status || reader.ended), 180);
    for (let second = 0; second < HOLD_SECONDS; second++) {
      readers.forEach((reader) => reader.socket.resume());
      await sleep(1000);
    }
    if (!(await isHit(HOT[0]))) throw new Error('a hot page was no hit meanwhile');
    return readers.filter((reader) => reader.status === '200' && !reader.ended).length;
  } finally {
    readers.forEach((reader) => reader.socket.destroy());
  }
}

async function idleConnections() {
  const readers = [];
  while (readers.length < 10_000) readers.push(...(await Promise.all(Array.from({ length: 100 }, () => open('/junk/idle', 'gzip')))));
  const held = await hold(readers);
  if (held < readers.length) throw new Error(`only ${held} connections stayed open`);
  return '10,000 connections, idle after one request each';
}

/** @param {(reader: number) => string} path */
async function slowReaders(path) {
  const readers = await Promise.all(Array.from({ length: 1000 }, (_, i) => open(path(i), i % 4 < 2 ? 'gzip' : 'identity')));
  const held = await hold(readers);
  const refused = readers.filter((reader) => reader.status === '503').length;
  if (held === 0 || held + refused < readers.length) throw new Error(`of 1,000 readers, ${held} were served and ${refused} got 503`);
  return `${held} readers served, ${refused} got 503`;
}

/** The kernel's high-water mark since the last call, so that no spike falls between samples. */
function peakMegabytes() {
  const peak = Number(/^VmHWM:\s*(\d+)/m.exec(readFileSync(`/proc/${inlay.pid}/status`, 'latin1'))?.[1]) / 1024;
  writeFileSync(`/proc/${inlay.pid}/clear_refs`, '5');
  return Math.round(peak);
}

const { positionals } = parseArgs({ allowPositionals: true });
if (positionals.some((name) => !(name in CASES))) {
  console.error(`usage: bench/memory [${Object.keys(CASES).join('|')}]...`);
  process.exit(2);
}
needPackages('wrk');
const inlay = await startInlay({ origin: await startOrigin(), pages: { memory: '256MB' } });
let failed = false;

/** @param {string} name @param {() => Promise<string>} strain */
async function measure(name, strain) {
  const outcome = await strain().catch((problem) => `FAILED: ${problem.message}`);
  if (!inlay.running()) {
    console.error(`FAILED: Inlay ended during ${name}:\n${inlay.log().slice(-2000)}`);
    process.exit(1);
  }
  const peak = peakMegabytes();
  failed ||= outcome.startsWith('FAILED') || !(peak < LIMIT_MB);
  console.log(`| ${name} | ${peak} MB${peak < LIMIT_MB ? '' : ', FAILED'} | ${outcome} |`);
}

console.log('| Case | Peak resident | Outcome |\n|---|---|---|');
await measure('filling', fill);
for (const name of positionals.length > 0 ? positionals : Object.keys(CASES)) await measure(name, CASES[name]);
process.exit(failed ? 1 : 0);
