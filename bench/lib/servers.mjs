// The servers that benchmarks run, each on a free loopback port with its files in a scratch directory.
import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { freePort, listening, LOOPBACK, request } from './net.mjs';
import { installTools, needPackages } from './packages.mjs';
import { atExit, ROOT, run, scratch, start } from './processes.mjs';

/** @typedef {import('./processes.mjs').Launch & {port?: number}} Placement */
/** @typedef {import('./processes.mjs').Daemon & {port: number}} Server */
/** @typedef {Awaited<ReturnType<typeof startInlay>>} Inlay */

export const INLAY = join(ROOT, 'bin/inlay');

/** @param {string[]} command @param {number} port @param {Placement} placement @returns {Promise<Server>} */
async function serve(command, port, placement) {
  const daemon = start(command, placement);
  await daemon.until(() => listening(port));
  return { ...daemon, port };
}

/** @param {Placement & {options?: string[]}} [placement] `options` are redis-server's */
export async function startRedis(placement = {}) {
  needPackages('redis-server');
  const port = placement.port ?? (await freePort());
  const options = ['--port', String(port), '--bind', LOOPBACK, '--save', '', '--dir', scratch('redis'), ...(placement.options ?? [])];
  return { ...(await serve(['redis-server', ...options], port, placement)), url: `redis://${LOOPBACK}:${port}` };
}

/** @type {Promise<string> | undefined} */
let version;

/** Has bin/inlay build the jar and its class archive, as a package would, so that no measurement includes either. */
export function buildInlay() {
  if (!version) needPackages();
  return (version ??= run([INLAY, 'prepare']).then(async () => (await run([INLAY, '--version'])).trim()));
}

/**
 * Starts a node through bin/inlay. To restart one, pass its `port` and `directory` again.
 * @param {Record<string, unknown>} settings as in inlay.yaml; the ports, token and state directory are filled in
 * @param {Placement & {directory?: string}} [placement]
 */
export async function startInlay(settings, placement = {}) {
  await buildInlay();
  const { port = await freePort(), directory = scratch('inlay') } = placement;
  const adminPort = await freePort();
  const token = randomUUID();
  const config = join(directory, 'inlay.yaml');
  const own = { listen: `${LOOPBACK}:${port}`, admin: { listen: `${LOOPBACK}:${adminPort}`, token }, 'state-dir': join(directory, 'state') };
  writeFileSync(config, JSON.stringify({ ...own, ...settings }, null, 2));
  const startedAt = performance.now();
  const daemon = start([INLAY, 'serve', '--config', config], placement);
  await daemon.until(async () => daemon.log().includes(' is serving '));
  return {
    ...daemon,
    port,
    adminPort,
    token,
    config,
    directory,
    startedAt,
    /**
     * Calls the admin port, and fails unless it answers 2xx.
     * @param {string} method
     * @param {string} path
     * @param {string | object} [content] an object goes as JSON
     */
    async admin(method, path, content) {
      const body = typeof content === 'object' ? JSON.stringify(content) : content;
      const reply = await request(adminPort, path, { method, body, headers: { Authorization: `Bearer ${token}` } });
      if (reply.status >= 300) throw new Error(`${method} ${path} was answered ${reply.status}: ${reply.body}`);
      return reply.body.toString();
    },
  };
}

/**
 * Starts nginx with one worker and no access log.
 * @param {(port: number, directory: string) => string} http the inside of its `http` block, listening on that port
 * @param {Placement & {program?: string, modules?: string[], connections?: number}} [placement] `modules` are files of Debian's
 */
export async function startNginx(http, placement = {}) {
  needPackages('nginx');
  const port = placement.port ?? (await freePort());
  const directory = scratch('nginx');
  const config = join(directory, 'nginx.conf');
  writeFileSync(
    config,
    `${(placement.modules ?? []).map((module) => `load_module /usr/lib/nginx/modules/${module};`).join(' ')}
    daemon off;
    ${userInfo().uid === 0 ? 'user root;' : ''}
    pid ${directory}/pid;
    pcre_jit on;
    worker_rlimit_nofile 16384;
    events { worker_connections ${placement.connections ?? 4096}; }
    http {
      include /etc/nginx/mime.types;
      access_log off;
      keepalive_requests 1000000000;
      keepalive_timeout 1h;
      ${['client_body', 'fastcgi', 'proxy', 'scgi', 'uwsgi'].map((kind) => `${kind}_temp_path ${directory}/${kind};`).join(' ')}
      ${http(port, directory)}
    }`,
  );
  return serve([placement.program ?? 'nginx', '-c', config, '-e', 'stderr'], port, placement);
}

/**
 * @param {string} vcl
 * @param {Placement & {options?: string[]}} [placement] `options` are varnishd's
 */
export async function startVarnish(vcl, placement = {}) {
  needPackages('varnish');
  const port = placement.port ?? (await freePort());
  const directory = scratch('varnish');
  const config = join(directory, 'default.vcl');
  writeFileSync(config, vcl);
  const options = ['-j', 'none', '-F', '-n', join(directory, 'work'), '-a', `${LOOPBACK}:${port}`, '-f', config, ...(placement.options ?? [])];
  return serve(['varnishd', ...options], port, placement);
}

/**
 * Builds and serves the real WordPress of wordpress/fixture.
 * @param {string} publicUrl the address in its links
 * @param {string} release as the fixture's WORDPRESS
 */
export async function startWordPress(publicUrl, release) {
  installTools('trial');
  const fixture = join(ROOT, 'wordpress/fixture/origin');
  const directory = scratch('wordpress');
  const port = await freePort();
  // Its servers leave the fixture's process group, so only the fixture can stop them.
  const halt = () => void execFileSync(fixture, ['stop', directory]);
  const forget = atExit(halt);
  await run([fixture, 'start', directory, String(port), publicUrl], { env: { WORDPRESS: release } });
  /** Runs PHP with WordPress loaded. @param {string} code */
  const php = (code) => run([fixture, 'php', directory, code]);
  return {
    port,
    directory,
    /** The front page, the posts from the newest on, then the archives. */
    paths: readFileSync(join(directory, 'urls.txt'), 'utf8').trim().split('\n'),
    php,
    /** Installs the plugin from its zip, and activates it. */
    async addPlugin() {
      const zip = join(directory, 'inlay.zip');
      await run([join(ROOT, 'wordpress/build-zip'), zip]);
      await run(['unzip', '-q', zip, '-d', join(directory, 'www/wp-content/plugins')]);
      await php("require_once ABSPATH . 'wp-admin/includes/plugin.php'; activate_plugin('inlay/inlay.php');");
    },
    stop() {
      forget();
      halt();
    },
  };
}
