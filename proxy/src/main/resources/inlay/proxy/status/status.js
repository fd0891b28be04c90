// Signs in, then asks the node for its status every two seconds and shows it.

import { call, Refusal, site, token } from './api.js';
import { showCertificates } from './certificates.js';
import { showCharts } from './charts.js';
import { byId, field, make } from './dom.js';
import { setUpForms } from './forms.js';
import { showHealth, showQueue, showTotals } from './health.js';
import { showBlocks, showCauses, showCookies, showPurges, showUrls } from './lists.js';

const POLL_MILLIS = 2000;
const PARTS = [showHealth, showTotals, showQueue, showCauses, showUrls, showCookies, showPurges, showCertificates, showBlocks, showCharts];
let timer = 0;

async function refresh() {
  const [sent, picked] = [token.get(), site.get()];
  if (!sent) return;
  const report = await call('status.json').catch((problem) => problem);
  if (token.get() !== sent || site.get() !== picked) return;
  clearTimeout(timer);
  timer = window.setTimeout(() => document.hidden || refresh(), POLL_MILLIS);
  if (report instanceof Refusal && report.status === 401) {
    signOut(picked ? `Give the token of ${picked}, or the operator’s.` : 'That is not this node’s token.');
  } else if (report instanceof Refusal && report.status === 404 && picked) {
    site.forget();
    signOut(`This node no longer has the site ${picked}.`);
  } else if (report instanceof Error) {
    showUnanswered(true);
    byId('health').replaceChildren(make('li.down', 'No answer'));
  } else {
    showUnanswered(false);
    showView(true);
    PARTS.forEach((show) => show(report));
    showSites(report.site);
  }
}

/** Leaves the list alone unless it has changed, since it may be open. @param {string | null} current */
async function showSites(current) {
  /** @type {string[]} */
  const names = await call('sites.json').catch(() => []);
  if (names.length === 0) return;
  const picker = /** @type {HTMLSelectElement} */ (byId('site'));
  if ([...picker.options].map(({ value }) => value).join() !== names.join()) {
    picker.replaceChildren(...names.map((name) => new Option(name)));
  }
  picker.hidden = names.length < 2;
  picker.value = site.get() ?? current ?? '';
}

/** @param {boolean} unanswered */
function showUnanswered(unanswered) {
  byId('unanswered').hidden = !unanswered;
  byId('status').classList.toggle('outdated', unanswered);
}

/** @param {boolean} signedIn */
function showView(signedIn) {
  byId('sign-in').hidden = signedIn;
  byId('status').hidden = byId('sign-out').hidden = !signedIn;
}

/** @param {string} why */
function signOut(why) {
  token.forget();
  ['about', 'health', 'recorded', 'explanation', 'purged'].forEach((id) => byId(id).replaceChildren());
  byId('refusal').textContent = why;
  showUnanswered(false);
  showView(false);
  showSites(null);
  byId('token').focus();
}

/** @param {string} given */
function signIn(given) {
  if (/^[ -~]+$/.test(given)) {
    token.set(given);
    refresh();
  } else {
    signOut('A token is made of letters, digits and ASCII signs.');
  }
}

setUpForms(refresh);
byId('sign-in').addEventListener('submit', (event) => {
  event.preventDefault();
  signIn(field('token').value.trim());
  field('token').value = '';
});
byId('sign-out').addEventListener('click', () => {
  site.forget();
  signOut('');
});
// A new page, so that nothing of one site is left under another's name.
byId('site').addEventListener('change', () => {
  site.set(field('site').value);
  location.reload();
});
document.addEventListener('visibilitychange', () => document.hidden || refresh());

// A link may carry the token in its fragment, which browsers send to no server. Opening one in a tab that has this page
// already changes only the fragment.
addEventListener('hashchange', () => location.reload());
const linked = new URLSearchParams(location.hash.slice(1).replaceAll('+', '%2B')).get('token');
history.replaceState(null, '', location.pathname);
if (linked) site.forget();
const known = linked ?? token.get();
if (known) {
  signIn(known);
} else {
  signOut('');
}
