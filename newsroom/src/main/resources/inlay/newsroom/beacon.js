/*
 * Reports a view once the page is shown. Inline, behind a CDN, it reports every page. As /_inlay/view.js it reports
 * only a page that the browser loaded ahead, since Inlay counts the others by their requests.
 */
(() => {
  const inline = !document.currentScript?.hasAttribute('src');
  const loadedAhead = () => {
    const [load] = /** @type {(PerformanceNavigationTiming & {activationStart?: number, deliveryType?: string})[]} */ (
      performance.getEntriesByType('navigation'));
    /* A link prefetch goes through the HTTP cache, and the visit then transfers nothing. */
    return load?.type === 'navigate'
      && (load.activationStart || load.deliveryType === 'navigational-prefetch' || load.transferSize === 0);
  };
  const send = () => {
    if ('prerendering' in document && document.prerendering) {
      document.addEventListener('prerenderingchange', send, {once: true});
    } else if (document.hidden) {
      document.addEventListener('visibilitychange', send, {once: true});
    } else if (inline || loadedAhead()) {
      navigator.sendBeacon('/_inlay/view', location.pathname + location.search);
    }
  };
  send();
})();
