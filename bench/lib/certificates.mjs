// Certificates for a benchmark: a self-signed one, and an authority that issues them by ACME.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { freePort, listening, LOOPBACK } from './net.mjs';
import { needPackages } from './packages.mjs';
import { run, scratch, start } from './processes.mjs';

/** @param {string} host */
export async function selfSigned(host) {
  const directory = scratch('tls');
  const [cert, key] = [join(directory, 'cert.pem'), join(directory, 'key.pem')];
  const subject = ['-subj', `/CN=${host}`, '-addext', `subjectAltName=DNS:${host}`];
  await run(['openssl', 'req', '-x509', '-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes', ...subject, '-out', cert, '-keyout', key]);
  return { cert, key };
}

/**
 * Let's Encrypt's test authority, with a DNS server that gives the loopback address for every name.
 * @param {{cert: string, key: string}} own for its API, on localhost
 * @param {number} httpPort where it looks for the answer to a challenge
 */
export async function startPebble(own, httpPort) {
  needPackages('pebble');
  const [port, dnsPort, dnsAdminPort] = [await freePort(), await freePort(), await freePort()];
  const config = join(scratch('pebble'), 'pebble.json');
  writeFileSync(config, JSON.stringify({ pebble: { listenAddress: `${LOOPBACK}:${port}`, certificate: own.cert, privateKey: own.key, httpPort } }));
  const onlyDns = ['-http01=', '-https01=', '-tlsalpn01=', '-defaultIPv6='];
  const dns = start(['pebble-challtestsrv', `-dns01=${LOOPBACK}:${dnsPort}`, `-management=${LOOPBACK}:${dnsAdminPort}`, ...onlyDns]);
  const pebble = start(['pebble', `-config=${config}`, `-dnsserver=${LOOPBACK}:${dnsPort}`], { env: { PEBBLE_VA_NOSLEEP: '1' } });
  await Promise.all([dns.until(() => listening(dnsAdminPort)), pebble.until(() => listening(port))]);
  return { url: `https://localhost:${port}/dir`, stop: () => Promise.all([pebble.stop(), dns.stop()]) };
}
