// The pages that every server gets: WordPress's own, made larger or given other text, with places for blocks.
import { writer } from './text.mjs';

export const HOST = 'news.example';
/** The origin replaces this with the page's number, so that no two pages with blocks are alike. */
export const NUMBER = '<!--number-->';

/** @typedef {'marked' | 'esi' | 'plain'} Dialect blocks as Inlay's markers, as ESI tags, or already in place */
/** @typedef {{name: string, parts: string[]}} Page there is a block between each two parts */

/**
 * @typedef {object} Site
 * @property {string} release of WordPress
 * @property {string[]} posts a few hundred in the block theme, the newest first
 * @property {string} blockTheme the newest post
 * @property {string} classicTheme the same post
 * @property {string} styles a style sheet
 * @property {string[]} links a list item for each post
 */

/** The newest post with more text, teasers and data; below its size, those alone. @param {Site} site @param {number} bytes */
export function resized(site, bytes) {
  const bare = '<!DOCTYPE html>\n<html lang="en"><head><title>The Daily Fixture</title></head><body><main></main></body></html>\n';
  const frame = bytes < site.blockTheme.length * 0.9 ? bare : site.blockTheme;
  const write = writer(bytes);
  let text = '';
  while (frame.length + text.length < bytes) text += write.filler();
  return frame.replace('</main>', () => `${text}</main>`);
}

/** A post that no other number gives: WordPress's own while they last, and then those with new text. @param {Site} site @param {number} number */
export function distinctPost({ posts }, number) {
  const html = posts[number % posts.length];
  if (number < posts.length) return html;
  const write = writer(number);
  const title = String(/<h1 [^>]*>([^<]+)/.exec(html)?.[1]);
  return html.replaceAll(title, write.headline()).replace(/(<p(?: class="wp-block-paragraph")?>)[^<]{80,}/g, (_, tag) => tag + write.paragraph());
}

/** Spreads blocks evenly over the page's main content. @param {string} name @param {string} html @param {number} blocks @returns {Page} */
export function withBlocks(name, html, blocks) {
  const text = html.replace('</title>', `</title>${NUMBER}`);
  const [from, to] = [text.indexOf('<main'), text.indexOf('</main>')];
  const places = [...text.matchAll(/<(p|div)[ >]/g)].map(({ index }) => Number(index)).filter((at) => at > from && at < to);
  if (places.length < blocks) throw new Error(`the page ${name} has no room for ${blocks} blocks`);
  const cuts = Array.from({ length: blocks }, (_, i) => places[Math.floor(((i + 0.5) * places.length) / blocks)]);
  return { name, parts: [0, ...cuts].map((at, i) => text.slice(at, cuts[i])) };
}

/** The usual page: the newest post, with three blocks. @param {Site} site */
export function usualPost(site) {
  return withBlocks('post', site.blockTheme, 3);
}

/** A list of five stories. @param {Site} site @param {number} index */
export function fragment({ links }, index) {
  return `<ul class="list-${index}">${Array.from({ length: 5 }, (_, i) => links[(index * 5 + i) % links.length]).join('\n')}</ul>`;
}

/** @param {Page} page @param {(index: number) => string} block what stands in each block's place */
export function joined({ parts }, block) {
  return parts.reduce((html, part, i) => html + block(i - 1) + part);
}
