// Whether an admin call's time grows faster than its size.
import { median, millis } from '../../lib/statistics.mjs';
import { HOST } from '../pages.mjs';
import { rounded } from '../report.mjs';
import { writer } from '../text.mjs';

const CALLS_PER_ROUND = 5;
const WARMING_CALLS = 10;
/** Ten times the size may take ten times as long, and a little more for noise. */
export const GROWTH = 12;

let serial = 0;

/** A purge of names that no earlier one had. @param {string} field @param {(serial: number) => string} name */
const purgeOf = (field, name) => (/** @type {number} */ count) => JSON.stringify({ [field]: Array.from({ length: count }, () => name(++serial)) });

/** @type {import('../command.mjs').Row} */
export const admin = {
  about: 'purges and pushes at usual and ten times usual size',
  parts: ['tags', 'urls', 'prefixes', 'push'],
  async *measure(plan) {
    const node = await plan.rig.inlay();
    const text = Array.from({ length: 1000 }, writer(1).paragraph).join('\n');
    const purge = { method: 'POST', path: '/purge', verb: 'Purge', usual: 500 };
    const push = { method: 'PUT', path: '/blocks/odds', verb: 'Push', usual: 10 };
    for (const { part, method, path, verb, usual, things, body } of [
      { ...purge, part: 'tags', things: 'tags', body: purgeOf('tags', (n) => `post-${n}`) },
      { ...purge, part: 'urls', things: 'URLs', body: purgeOf('urls', (n) => `https://${HOST}/2026/03/story-${n}/`) },
      { ...purge, part: 'prefixes', things: 'prefixes', body: purgeOf('prefixes', (n) => `/section-${n}/`) },
      { ...push, part: 'push', things: 'KB', body: (/** @type {number} */ size) => `<p>${++serial}</p>${text.slice(0, size * 1000)}` },
    ]) {
      if (!plan.wants(part)) continue;
      const time = (/** @type {number} */ size) => {
        const content = body(size);
        return millis(() => node.admin(method, path, content));
      };
      const pairs = [];
      for (let i = 0; i < WARMING_CALLS + plan.rounds * CALLS_PER_ROUND; i++) pairs.push([await time(usual), await time(usual * 10)]);
      const measured = pairs.slice(WARMING_CALLS);
      const [small, large] = [0, 1].map((size) => median(measured.map((pair) => pair[size])));
      const work = `${verb} ${rounded(usual * 10)} ${things}`;
      yield { part, work, unit: 'ms', inlay: large, peer: [`Inlay, ${usual} ${things}`, small], target: { atMost: GROWTH } };
    }
  },
};
