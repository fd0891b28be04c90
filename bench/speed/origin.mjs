// A static nginx in WordPress's place, quick enough never to be what is measured.
import { once } from 'node:events';
import { mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { dirname, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { freePort, LOOPBACK, request } from '../lib/net.mjs';
import { scratch } from '../lib/processes.mjs';
import { startNginx } from '../lib/servers.mjs';
import { fragment, joined, NUMBER } from './pages.mjs';

/** Inlay's settings for the blocks. The first block of a page is pushed; the origin renders the others. */
export const BLOCKS = { odds: { source: 'pushed' }, list: { source: 'origin', path: '/fragment', params: ['n'] } };
/** What a reader sees in place of a block that Inlay does not have. */
export const FALLBACK = 'Nothing to show';
/** Tags that every page under /small/ carries. */
export const SHARED_TAGS = Array.from({ length: 32 }, (_, i) => `all-${i}`);

/** @typedef {Awaited<ReturnType<typeof startOrigin>>} Origin */
/** @typedef {{prefix: string, expected: (number: number) => Buffer}} Resource its URLs are the prefix and any number */

/** Makes each page when it is asked for, since thousands of them would take gigabytes as files. @param {Map<string, (number: number) => Buffer>} series by prefix */
async function startPageMaker(series) {
  const port = await freePort();
  const server = createServer(({ url = '', headers }, reply) => {
    const [, prefix, number] = /^(.*\/)(\d+)$/.exec(url) ?? [];
    const page = series.get(prefix)?.(Number(number));
    if (!page) return void reply.writeHead(404).end();
    const gzip = prefix.includes('/plain/') && headers['accept-encoding']?.includes('gzip');
    const body = gzip ? gzipSync(page) : page;
    const usual = { 'Content-Type': 'text/html; charset=utf-8', 'Content-Length': body.length, 'Surrogate-Key': `posts post-${number}` };
    reply.writeHead(200, gzip ? { ...usual, 'Content-Encoding': 'gzip' } : usual).end(body);
  });
  server.keepAliveTimeout = 0;
  await once(server.listen(port, LOOPBACK).unref(), 'listening');
  return port;
}

/** @param {import('./pages.mjs').Site} site */
export async function startOrigin(site) {
  /** @type {Map<string, (number: number) => Buffer>} */
  const series = new Map();
  const makerPort = await startPageMaker(series);
  const root = scratch('origin');
  const write = (/** @type {string} */ path, /** @type {string | Buffer} */ content) => {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, 'next'), content);
    renameSync(join(root, 'next'), join(root, path));
  };
  const nginx = await startNginx(
    (port) => String.raw`upstream maker { server ${LOOPBACK}:${makerPort}; keepalive 32; }
    server {
      listen ${LOOPBACK}:${port};
      root ${root};
      sendfile on;
      charset utf-8;
      default_type text/html;
      location ~ ^/(?<file>(marked|esi)/[^/]+)/(?<number>\d+)$ {
        add_header Surrogate-Key "posts post-$number";
        sub_filter '${NUMBER}' '<!--$number-->';
        rewrite ^ /$file break;
      }
      location ~ ^/(?<file>plain/[^/]+)/\d+$ { gzip_static on; rewrite ^ /$file break; }
      location /series/ { proxy_pass http://maker; proxy_http_version 1.1; proxy_set_header Connection ""; proxy_buffers 16 64k; }
      location ~ ^/(?<file>(marked|esi)/[^/]+)/gzip/\d+$ { gzip_static on; rewrite ^ /$file break; }
      location ~ ^/(?<file>plain/[^/]+)/no-markers/\d+$ { gzip_static on; add_header Inlay-Blocks 0; rewrite ^ /$file break; }
      location = /fragment { try_files /fragments/$arg_n =404; }
      location ~ ^/small/(?<number>\d+)$ {
        add_header Surrogate-Key "small-$number ${SHARED_TAGS.join(' ')}";
        return 200 "<html><body>$request_id</body></html>";
      }
      location = /status { stub_status; }
    }`,
  );

  let changes = 0;
  const block = (/** @type {number} */ index) => (index === 0 ? `<p>Odds: ${changes} to 1</p>` : '') + fragment(site, index);
  for (let index = 0; index < 50; index++) write(`fragments/${index}`, block(index));
  const tags = {
    marked: (/** @type {number} */ i) => `<live-block ${i === 0 ? 'name="odds"' : `name="list" n="${i}"`}>${FALLBACK}</live-block>`,
    esi: (/** @type {number} */ i) => `<esi:include src="/fragment?n=${i}"/>`,
    plain: block,
  };

  /**
   * Serves the same bytes at every number, and gzipped to those who ask unless `compress` is off.
   * @param {string} name its ending gives the media type
   * @param {Buffer} content
   * @returns {Resource}
   */
  function file(name, content, compress = true) {
    write(`plain/${name}`, content);
    if (compress) write(`plain/${name}.gz`, gzipSync(content));
    return { prefix: `/plain/${name}/`, expected: () => content };
  }

  return {
    port: nginx.port,
    file,
    /** @param {import('./pages.mjs').Page} page @param {import('./pages.mjs').Dialect} dialect @returns {Resource} */
    page(page, dialect) {
      if (dialect === 'plain') return file(page.name, Buffer.from(joined(page, block)));
      write(`${dialect}/${page.name}`, joined(page, tags[dialect]));
      return {
        prefix: `/${dialect}/${page.name}/`,
        expected: (number) => Buffer.from(joined(page, block).replace(NUMBER, `<!--${number}-->`)),
      };
    },
    /** The same bytes at every number, gzipped ahead of time. @param {import('./pages.mjs').Page} page @param {'marked' | 'esi'} dialect @returns {Resource} */
    gzipped(page, dialect) {
      write(`${dialect}/${page.name}.gz`, gzipSync(joined(page, tags[dialect])));
      return { prefix: `/${dialect}/${page.name}/gzip/`, expected: () => Buffer.from(joined(page, block)) };
    },
    /**
     * A different page at every number. This script makes them, so they suit filling a cache and not timing a miss.
     * @param {string} name
     * @param {(number: number) => import('./pages.mjs').Page} pageAt
     * @param {import('./pages.mjs').Dialect} dialect
     * @returns {Resource}
     */
    series(name, pageAt, dialect) {
      const prefix = `/series/${dialect}/${name}/`;
      series.set(prefix, (number) => Buffer.from(joined(pageAt(number), tags[dialect])));
      return { prefix, expected: (number) => Buffer.from(joined(pageAt(number), block)) };
    },
    odds: () => block(0),
    changeOdds() {
      changes++;
      write('fragments/0', block(0));
    },
    /** How many requests it has had, this one included. */
    async requests() {
      const { body } = await request(nginx.port, '/status');
      return Number(/^ \d+ \d+ (\d+)/m.exec(body.toString())?.[1]);
    },
  };
}
