// Varnish and nginx, each set up for speed: the least logging, gzip stored, harmless cookies dropped.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { freePort, LOOPBACK } from '../lib/net.mjs';
import { ROOT, run } from '../lib/processes.mjs';
import { startNginx, startVarnish } from '../lib/servers.mjs';

const UNLOGGED = `Begin End Link Timestamp SessOpen SessClose ReqStart ReqMethod ReqURL ReqProtocol ReqHeader ReqUnset ReqAcct
  RespProtocol RespStatus RespReason RespHeader RespUnset BereqMethod BereqURL BereqProtocol BereqHeader BereqUnset BereqAcct
  BerespProtocol BerespStatus BerespReason BerespHeader BerespUnset BackendOpen BackendClose VCL_call VCL_return VCL_use
  Hit TTL Storage Filters Fetch_Body Length Gzip`.split(/\s+/);

/** @param {number} originPort @param {number} core */
export function varnishPeer(originPort, core) {
  const parameters = {
    thread_pools: 1,
    thread_pool_min: 200,
    workspace_client: '256k',
    workspace_thread: '8k',
    vsl_mask: UNLOGGED.map((tag) => `-${tag}`).join(','),
  };
  return startVarnish(
    `vcl 4.1;
    backend origin { .host = "${LOOPBACK}"; .port = "${originPort}"; }
    sub vcl_recv {
      if (req.method == "PURGE") { return (purge); }
      if (req.esi_level == 0 && req.http.Cookie ~ "wordpress_logged_in_") { return (pass); }
      unset req.http.Cookie;
      return (hash);
    }
    sub vcl_backend_response {
      set beresp.do_esi = bereq.url ~ "/esi/";
      set beresp.do_gzip = true;
      set beresp.ttl = 30m;
      return (deliver);
    }`,
    { core, options: ['-s', 'malloc,1g', ...Object.entries(parameters).flatMap(([name, value]) => ['-p', `${name}=${value}`])] },
  );
}

/** Which is fastest depends on the body's size, so each has a port and a trial picks one. */
const WAYS_TO_SEND = ['sendfile off;', 'sendfile on;', 'sendfile on; tcp_nopush on;'];

/** Debian's nginx, and the newest on conda-forge if micromamba is there to install it. */
export async function nginxBuilds() {
  const home = join(ROOT, 'target/newest-nginx');
  const newest = join(home, 'sbin/nginx');
  if (!existsSync(newest)) {
    await run(['micromamba', 'create', '-q', '-y', '-p', home, '--override-channels', '-c', 'conda-forge', 'nginx']).catch((problem) =>
      console.error(`Only Debian's nginx will run, since the newest could not be installed: ${problem.message}`),
    );
  }
  const version = (/** @type {string} */ program) => /[\d.]+/.exec(spawnSync(program, ['-v'], { encoding: 'utf8' }).stderr)?.[0];
  return ['nginx', ...[newest].filter(existsSync)].map((program) => ({ program, name: `nginx ${version(program)}` }));
}

/** @param {string} program @param {number} originPort @param {number} core @param {{cert: string, key: string}} [tls] */
export async function nginxPeer(program, originPort, core, tls) {
  const ports = await Promise.all(WAYS_TO_SEND.map(freePort));
  const server = (/** @type {string} */ way, /** @type {number} */ i) => `server {
    listen ${LOOPBACK}:${ports[i]} ${tls ? 'ssl http2' : ''};
    ${way}
    location / { proxy_pass http://origin; proxy_cache pages; }
    location /plain/download { proxy_pass http://origin; proxy_buffering off; proxy_buffer_size 256k; }
  }`;
  const nginx = await startNginx(
    (_, directory) => `
      upstream origin { server ${LOOPBACK}:${originPort}; keepalive 128; keepalive_requests 1000000000; }
      map $http_cookie $session { default ""; ~wordpress_logged_in_ $http_cookie; }
      proxy_cache_path ${directory}/cache keys_zone=pages:16m inactive=1h use_temp_path=off;
      proxy_cache_valid 200 30m;
      proxy_cache_bypass $session;
      proxy_no_cache $session;
      proxy_http_version 1.1;
      proxy_set_header Connection "";
      proxy_set_header Host $host;
      proxy_set_header Cookie $session;
      proxy_set_header Accept-Encoding gzip;
      proxy_buffers 16 64k;
      open_file_cache max=1000;
      open_file_cache_valid 1h;
      output_buffers 2 256k;
      http2_chunk_size 16k;
      ${tls ? `ssl_protocols TLSv1.3; ssl_certificate ${tls.cert}; ssl_certificate_key ${tls.key};` : ''}
      ${WAYS_TO_SEND.map(server).join('\n')}`,
    { program, core, port: ports[0] },
  );
  return { ...nginx, ports };
}
