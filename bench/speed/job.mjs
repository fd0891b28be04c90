// What one server is asked for, and the check that it answers rightly.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { connect } from 'node:http2';
import { buffer } from 'node:stream/consumers';
import { decoded, inParallel, LOOPBACK, request } from '../lib/net.mjs';
import { FALLBACK } from './origin.mjs';
import { HOST } from './pages.mjs';

/** Chrome's, with an analytics cookie. It takes gzip alone, so that every server sends like bytes. */
export const BROWSER = {
  Host: HOST,
  'User-Agent': 'Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/131.0.0.0 Safari/537.36',
  Accept: 'text/html,application/xhtml+xml,application/xml;q=0.9,image/avif,image/webp,image/apng,*/*;q=0.8',
  'Accept-Encoding': 'gzip',
  'Accept-Language': 'en-GB,en;q=0.9',
  'Sec-Fetch-Dest': 'document',
  'Sec-Fetch-Mode': 'navigate',
  'Sec-Fetch-Site': 'same-origin',
  'Upgrade-Insecure-Requests': '1',
  Referer: `https://${HOST}/`,
  Cookie: '_ga=GA1.1.1403287652.1700000000; _ga_4XK2M9QZ7B=GS1.1.1700000000.3.1.1700000420.0.0.0',
};

/**
 * @typedef {object} Terms
 * @property {Record<string, string>} headers
 * @property {number} pages how many URLs are read in turn; Infinity asks for none twice
 * @property {number} connections
 * @property {number} status what each answer must have
 * @property {RegExp} coding what its Content-Encoding must match
 * @property {(reply: import('../lib/net.mjs').Reply) => Buffer} decode removes that coding
 * @property {boolean} cached whether no request may reach the origin, or all must
 * @property {boolean} [long] whether bodies are so long that those under way at the end must be counted
 * @property {string} [cert] the server's certificate; with it, requests go over TLS and HTTP/2
 * @property {() => Promise<unknown>} [everySecond] done while the load runs
 */
/** @typedef {Terms & import('./origin.mjs').Resource & {server: import('./rig.mjs').Contender, port: number}} Job */

/**
 * @param {import('./rig.mjs').Contender} server
 * @param {import('./origin.mjs').Resource} resource
 * @param {Partial<Terms>} [terms]
 * @returns {Job}
 */
export function job(server, resource, terms = {}) {
  const usual = { headers: BROWSER, pages: 1, connections: 64, status: 200, coding: /^gzip$/, decode: decoded, cached: true };
  return { server, port: server.ports[0], ...resource, ...usual, ...terms };
}

/** The headers as HTTP/2 names them. @param {Job} job */
export function http2Headers({ headers }) {
  return Object.fromEntries(Object.entries(headers).map(([name, value]) => [name === 'Host' ? ':authority' : name.toLowerCase(), value]));
}

/** @param {Job} job @param {string} cert @param {string} path @returns {Promise<import('../lib/net.mjs').Reply>} */
async function overHttp2(job, cert, path) {
  const session = connect(`https://${LOOPBACK}:${job.port}`, { ca: readFileSync(cert), servername: HOST });
  try {
    await once(session, 'connect');
    const stream = session.request({ ':path': path, ...http2Headers(job) });
    const [headers] = await once(stream, 'response', { signal: AbortSignal.timeout(30_000) });
    return { status: headers[':status'], headers, body: await buffer(stream) };
  } finally {
    session.destroy();
  }
}

/** @param {Job} job @param {number} number */
export function ask(job, number) {
  const path = job.prefix + number;
  return job.cert ? overHttp2(job, job.cert, path) : request(job.port, path, { headers: job.headers });
}

/** Fails unless the status, the coding and every byte are right. @param {Job} job @param {number} number @param {import('../lib/net.mjs').Reply} reply */
export function verify(job, number, reply) {
  const wrong = (/** @type {string} */ what) => new Error(`${job.server.name} answered ${job.prefix}${number} with ${what}`);
  if (reply.status !== job.status) throw wrong(`status ${reply.status}: ${reply.body.subarray(0, 200)}`);
  if (reply.status === 304) return reply;
  const coding = reply.headers['content-encoding'] ?? 'identity';
  if (!job.coding.test(coding)) throw wrong(`the coding ${coding}`);
  const [body, expected] = [job.decode(reply), job.expected(number)];
  if (body.equals(expected)) return reply;
  const at = Buffer.concat([expected, Buffer.of(0)]).findIndex((byte, i) => byte !== body[i]);
  throw wrong(`"${body.subarray(at, at + 80)}" at byte ${at}, where "${expected.subarray(at, at + 80)}" belongs`);
}

/** @param {Job} job @param {number} number */
export async function check(job, number) {
  return verify(job, number, await ask(job, number));
}

/** The first page, once it has all its blocks: a node that has just started may miss their deadline. @param {Job} job */
export async function firstWhole(job) {
  const deadline = performance.now() + 20_000;
  let reply = await ask(job, 0);
  while (reply.status === 200 && job.decode(reply).includes(FALLBACK) && performance.now() < deadline) reply = await ask(job, 0);
  return verify(job, 0, reply);
}

/** Asks for each page once, so that all are stored. @param {Job} job */
export async function fill(job, from = 0, to = job.pages) {
  await firstWhole(job);
  await inParallel(to - from, 8, (i) => check(job, from + i));
}
