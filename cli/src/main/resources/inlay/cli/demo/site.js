/* Asks for the page again every two seconds and shows the blocks that changed, which saves pressing Reload. */
(() => {
  /** @type {string[]} Each block as it was last sent; the preferences script changes what is on show. */
  let sent = [];

  /** @param {ParentNode} page @returns {Element[]} */
  const blocks = page => Array.from(page.querySelectorAll('[data-live]'));

  /** @param {Element} shown @param {Element} fresh */
  const replace = (shown, fresh) => {
    /* A reader's own feed and preferences belong to their browser. */
    if (shown.querySelector('[data-inlay-feed], [data-inlay-pref]')) return;
    const part = (/** @type {Element} */ block) => block.querySelector('[data-inlay-items]') || block;
    if (part(shown).contains(document.activeElement)) return;
    part(shown).replaceChildren(...part(fresh).childNodes);
  };

  /** @returns {Promise<string>} How the page was served. */
  const refresh = async () => {
    const reply = await fetch(location.pathname, {cache: 'no-store', credentials: 'omit', headers: {Accept: 'text/html'}});
    const html = await reply.text();
    const timing = /** @type {PerformanceResourceTiming[]} */ (performance.getEntriesByName(reply.url, 'resource')).pop();
    const took = timing ? ` in ${Math.ceil(timing.responseStart - timing.requestStart)} ms` : '';
    const fresh = blocks(new DOMParser().parseFromString(html, 'text/html'));
    const before = sent;
    sent = fresh.map(block => block.innerHTML);
    blocks(document).forEach((shown, i) => {
      if (!fresh[i] || sent[i] === before[i]) return;
      replace(shown, fresh[i]);
      shown.classList.toggle('changed', i in before);
    });
    return `Just served${took}: ${reply.headers.get('Cache-Status')}`;
  };

  const again = async () => {
    const served = document.getElementById('served');
    if (served && !document.hidden) served.textContent = await refresh().catch(() => 'The demo has stopped.');
    setTimeout(again, 2000);
  };

  performance.addEventListener('resourcetimingbufferfull', () => performance.clearResourceTimings());
  addEventListener('animationend', event => /** @type {Element} */ (event.target).classList.remove('changed'));
  again();
})();
