// A headless Chromium with a fresh profile, driven by WebDriver.
import { userInfo } from 'node:os';
import { freePort, listening, LOOPBACK, request } from './net.mjs';
import { needPackages } from './packages.mjs';
import { start } from './processes.mjs';

/** @param {string} host the only one that it can reach @param {number} port on loopback, where that host is served */
export async function startBrowser(host, port) {
  needPackages('chromium', 'chromium-driver');
  const driverPort = await freePort();
  const driver = start(['chromedriver', `--port=${driverPort}`]);
  await driver.until(() => listening(driverPort));
  const call = async (/** @type {string} */ path, /** @type {object} */ content) => {
    const reply = await request(driverPort, path, { method: 'POST', body: JSON.stringify(content) });
    if (reply.status !== 200) throw new Error(`chromedriver answered ${path} with ${reply.body}`);
    return JSON.parse(reply.body.toString()).value;
  };
  const args = [
    ...['headless', 'disable-gpu', 'disable-quic', 'no-first-run', 'no-proxy-server', 'disable-dev-shm-usage'],
    ...['disable-background-networking', 'disable-component-update', 'disable-sync'],
    ...(userInfo().uid === 0 ? ['no-sandbox'] : []),
    `host-resolver-rules=MAP ${host} ${LOOPBACK}:${port}, MAP * ~NOTFOUND`,
  ];
  const { sessionId } = await call('/session', { capabilities: { alwaysMatch: { 'goog:chromeOptions': { args } } } });
  return {
    /** @param {string} url @returns {Promise<{contentEncoding: string, encodedBodySize: number, decodedBodySize: number}>} */
    async view(url) {
      await call(`/session/${sessionId}/url`, { url });
      return call(`/session/${sessionId}/execute/sync`, { script: "return performance.getEntriesByType('navigation')[0].toJSON()", args: [] });
    },
    async stop() {
      await request(driverPort, `/session/${sessionId}`, { method: 'DELETE' });
      await driver.stop();
    },
  };
}
