// Made-up text and markup that compress about as a newspaper's do. A seed always gives the same.

const COMMON = `the of to and a in that is for on was with he it as at said by from his have has be an but are not they she
  who will their after this been had were more which we its new one would about year up out her over when than first last
  people there all also two into could time if some other no against before told since while week now most three`.split(/\s+/);
const ONSETS = 'b c d f g h l m n p r s t v w br ch cl cr gr pl pr sh sp st th tr'.split(' ');
const RIMES = 'a e i o al an ar at ea ec el en er es ic id il in is it ol om on or ou ow ul un ur us'.split(' ');
const ENDINGS = ['', '', '', '', 's', 's', 'e', 'ed', 'ing', 'er', 'ly', 'tion', 'ment', 'y'];
const VOCABULARY = 20_000;
const IMAGE_WIDTHS = [300, 460, 620, 940, 1300];

/** Marsaglia's xorshift, giving numbers from 0 up to 1. @param {number} seed */
function randomFrom(seed) {
  let state = Math.imul(seed + 1, 2654435761) || 1;
  return () => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 0) / 2 ** 32;
  };
}

/** The commonest first. Rarer words are longer. */
const WORDS = (() => {
  const random = randomFrom(0);
  const any = (/** @type {string[]} */ choices) => choices[Math.floor(random() * choices.length)];
  const word = (/** @type {number} */ rank) => Array.from({ length: 1 + random() + rank / VOCABULARY }, () => any(ONSETS) + any(RIMES)).join('') + any(ENDINGS);
  return [...COMMON, ...Array.from({ length: VOCABULARY }, (_, rank) => word(rank))];
})();

/** @param {number} seed */
export function writer(seed) {
  const random = randomFrom(seed);
  const between = (/** @type {number} */ least, /** @type {number} */ most) => least + Math.floor(random() * (most - least + 1));
  /** @template T @param {number} least @param {number} most @param {() => T} make */
  const several = (least, most, make) => Array.from({ length: between(least, most) }, make);
  // Zipf's law: a word's frequency falls with its rank.
  const word = () => WORDS[Math.floor(WORDS.length ** random()) - 1];
  const phrase = (/** @type {number} */ least, /** @type {number} */ most) => several(least, most, word).join(' ').replace(/^./, (first) => first.toUpperCase());
  const headline = () => phrase(6, 12);
  const paragraph = () => several(2, 4, () => `${phrase(9, 26)}.`).join(' ');
  const id = () => several(3, 3, () => between(0x10000000, 0xffffffff).toString(16)).join('');
  const path = (/** @type {string} */ title) => `/2026/0${between(1, 9)}/${title.toLowerCase().replaceAll(' ', '-')}/`;

  /** A link to another story, with a picture in several widths. */
  function teaser() {
    const [title, image, section] = [headline(), `/wp-content/uploads/2026/0${between(1, 9)}/${id()}`, word()];
    const sources = IMAGE_WIDTHS.map((width) => `${image}.jpg?width=${width}&amp;quality=85&amp;fit=crop ${width}w`);
    return `<div class="teaser teaser--${section} has-image" data-story="${between(1e5, 1e6)}">
      <a class="teaser__link" href="${path(title)}" data-track="related | ${section}">
        <img class="teaser__image" loading="lazy" decoding="async" width="620" height="${between(340, 420)}" alt="${phrase(4, 10)}"
          src="${image}.jpg" srcset="${sources.join(', ')}" sizes="(min-width: 980px) 620px, 100vw">
        <h3 class="teaser__headline">${title}</h3></a>
      <span class="teaser__byline">${phrase(1, 1)} ${phrase(1, 1)}</span> <span class="teaser__comments">${between(0, 900)}</span></div>\n`;
  }

  /** Data for the page's scripts. */
  function data() {
    const item = (title = headline()) => ({ '@type': 'NewsArticle', id: id(), headline: title, url: path(title), keywords: several(2, 5, word), isAccessibleForFree: random() < 0.8 });
    return `<script type="application/json">${JSON.stringify(several(3, 6, () => item()))}</script>\n`;
  }

  return {
    headline,
    paragraph,
    /** 400 to 1,000 words, as the block editor saves them. */
    story: () => several(8, 19, () => `<!-- wp:paragraph -->\n<p>${paragraph()}</p>\n<!-- /wp:paragraph -->\n`).join('\n'),
    /** One of the things that make a news page large. */
    filler() {
      const kind = random();
      if (kind < 0.3) return `<p>${paragraph()}</p>\n`;
      return kind < 0.94 ? teaser() : data();
    },
  };
}
