// Puts the servers under test on one core, and this script, the origin and the load on another.
import { readFileSync } from 'node:fs';
import { LOOPBACK } from '../lib/net.mjs';
import { needPackages } from '../lib/packages.mjs';
import { run, until } from '../lib/processes.mjs';
import { buildInlay, startInlay, startRedis } from '../lib/servers.mjs';
import { family } from '../lib/usage.mjs';
import { capture } from './capture.mjs';
import { BLOCKS, startOrigin } from './origin.mjs';
import { nginxBuilds, nginxPeer, varnishPeer } from './peers.mjs';

/** @typedef {Awaited<ReturnType<typeof buildRig>>} Rig */

/**
 * @typedef {object} Contender
 * @property {string} name
 * @property {number[]} pids whose CPU time counts
 * @property {number[]} ports ways to reach it, of which the fastest is used
 * @property {number} [jvm] the process whose compilers must settle first
 * @property {Contender[]} [builds] of the same server, of which a race takes the fastest
 */

function twoCores() {
  const allowed = /^Cpus_allowed_list:\s*(.*)/m.exec(readFileSync('/proc/self/status', 'utf8'))?.[1] ?? '';
  const cores = allowed.split(/[-,]/).map(Number);
  if (cores.length < 2) throw new Error('this needs two cores, one for the server and one for the load');
  return { server: cores[0], load: cores[cores.length - 1] };
}

/** Moves a process, with its threads and children, to a core. @param {number} root @param {number} core */
export async function pin(root, core) {
  for (const { pid } of family([root])) await run(['taskset', '-a', '-p', '-c', String(core), String(pid)]);
}

export async function buildRig() {
  const cores = twoCores();
  needPackages('wrk', 'nghttp2-client', 'varnish', 'nginx', 'redis-server', 'openssl', 'zstd');
  const [site, programs] = await Promise.all([capture(), nginxBuilds(), buildInlay()]);
  await pin(process.pid, cores.load);
  const origin = await startOrigin(site);

  /** @type {import('../lib/processes.mjs').Daemon[]} */
  const running = [];
  /** @template {import('../lib/processes.mjs').Daemon} T @param {Promise<T>} starting */
  const kept = async (starting) => {
    const daemon = await starting;
    running.push(daemon);
    return daemon;
  };
  const redis = () => kept(startRedis({ core: cores.server }));

  return {
    cores,
    site,
    origin,
    redis,
    /**
     * A node on Redis, with default settings but for the blocks.
     * @param {Record<string, unknown>} [settings]
     * @param {Awaited<ReturnType<typeof startRedis>>} [shared] another node's Redis, which already has the pushed block
     */
    async inlay(settings = {}, shared) {
      const store = shared ?? (await redis());
      const usual = { origin: `http://${LOOPBACK}:${origin.port}`, redis: store.url, blocks: BLOCKS };
      const node = await kept(startInlay({ ...usual, ...settings }, { core: cores.server }));
      const pushOdds = () => node.admin('PUT', '/blocks/odds', origin.odds());
      // A node may listen before it has reached Redis, and answers a push with 503 until it has.
      const connected = () => until('Inlay to reach Redis', () => pushOdds().then(Boolean, () => false), 20);
      if (!shared) await connected();
      return { ...node, name: 'Inlay', pids: [node.pid, store.pid], ports: [node.port], jvm: node.pid, store, pushOdds, connected };
    },
    async varnish(core = cores.server) {
      const varnish = await kept(varnishPeer(origin.port, core));
      return { ...varnish, name: 'Varnish', pids: [varnish.pid], ports: [varnish.port] };
    },
    /** @param {{cert: string, key: string}} [tls] */
    async nginx(tls) {
      const builds = [];
      for (const { program, name } of programs) {
        const nginx = await kept(nginxPeer(program, origin.port, cores.server, tls));
        builds.push({ ...nginx, name, pids: [nginx.pid] });
      }
      return { ...builds[0], builds };
    },
    /** Stops what a row started. @returns {Promise<string[]>} the warnings and errors in their logs */
    async clear() {
      const daemons = running.splice(0);
      const complaints = daemons.flatMap((daemon) => daemon.log().match(/^.*(\b(WARN|ERROR)\b|Exception|\[(error|crit|alert)\]).*/gm) ?? []);
      await Promise.all(daemons.map((daemon) => daemon.stop('SIGKILL')));
      return complaints;
    },
  };
}
