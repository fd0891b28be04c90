// Shows each certificate, how long it lasts, and what keeps it from being renewed.

import { byId, fill, keyed, make } from './dom.js';
import { duration } from './format.js';

/** @typedef {import('./api.js').Report} Report */

const TWO_WEEKS = 14 * 86_400_000;

/** As the alerts judge it. @param {import('./api.js').Certificate} certificate @param {number} now */
export function needsAttention({ notBefore, notAfter, failures }, now) {
  return failures > 0 || notAfter - now < Math.min((notAfter - notBefore) / 6, TWO_WEEKS);
}

/** @param {Report} report */
export function showCertificates({ certificates, now }) {
  const rows = certificates.map((certificate) => {
    const { name, notAfter, nextOrder, problem } = certificate;
    const lapsed = notAfter === 0 ? 'none yet' : 'expired';
    const tag = needsAttention(certificate, now) ? 'span.tag.warn' : 'span.tag';
    const state = notAfter > now ? make(tag, `${duration(notAfter - now)} left`) : make('span.tag.down', lapsed);
    const next = nextOrder > now ? `${problem ? 'next try' : 'renews'} in ${duration(nextOrder - now)}` : '';
    const why = problem ? [make('p.bad', make('code', problem))] : [];
    return keyed(name, make('li', state, ' ', make('code', name), ' ', make('span.quiet', next), ...why));
  });
  fill(byId('certificates'), rows);
  byId('certificates-card').hidden = rows.length === 0;
}
