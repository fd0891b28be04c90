// Results: judged against their targets, kept in bench/out and printed as a Markdown table.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { cpus } from 'node:os';
import { join } from 'node:path';
import { ROOT } from '../lib/processes.mjs';

export const RATE = '/s';
export const OUT = join(ROOT, 'bench/out');

/**
 * @typedef {object} Line
 * @property {string} part of its row; a part may have several lines
 * @property {string} work
 * @property {string} unit
 * @property {number} inlay
 * @property {[string, number]} [peer] its name and figure
 * @property {{atLeast: number} | {atMost: number} | {within: number} | {under: number}} [target]
 *   a ratio to the peer's figure, a margin above it, or a figure
 * @property {string} [note]
 */
/** @typedef {{lines: (Line & {method: string})[], failure?: string}} RowResult */
/** @typedef {Record<string, RowResult>} Results by row */

/** To three digits. @param {number} value */
export const rounded = (value) => value.toLocaleString('en', { maximumSignificantDigits: 3 });

/** @param {Line} line @returns {{goal: string, met: boolean} | undefined} */
export function verdict({ inlay, peer, target, unit }) {
  const theirs = peer?.[1] ?? NaN;
  if (!target) return undefined;
  if ('atLeast' in target) return { goal: `${target.atLeast}x or more`, met: inlay >= theirs * target.atLeast };
  if ('atMost' in target) return { goal: `${target.atMost}x or less`, met: inlay <= theirs * target.atMost };
  if ('within' in target) return { goal: `peer + ${target.within} ${unit}`, met: inlay <= theirs + target.within };
  return { goal: `under ${target.under} ${unit}`, met: inlay < target.under };
}

/** @param {number} value @param {string} unit */
function figure(value, unit) {
  return unit === RATE ? `${rounded(value)}/s (${rounded(1e6 / value)} µs)` : `${rounded(value)} ${unit}`;
}

/** @param {string} row @param {Line} line */
function cells(row, line) {
  const { work, unit, inlay, peer, note } = line;
  const judged = verdict(line);
  return [
    row,
    note ? `${work} (${note})` : work,
    figure(inlay, unit),
    peer ? `${peer[0]}: ${figure(peer[1], unit)}` : '',
    peer ? `${rounded(inlay / peer[1])}x` : '',
    judged?.goal ?? '',
    judged ? (judged.met ? 'met' : 'MISSED') : '',
  ];
}

/** @param {Results} results */
export function table(results) {
  const body = Object.entries(results).flatMap(([row, { lines, failure }]) => [
    ...lines.map((line) => cells(row, line)),
    ...(failure ? [[row, failure.split('\n')[0].slice(0, 80), '', '', '', '', 'FAILED']] : []),
  ]);
  const head = ['Row', 'Work', 'Inlay', 'Peer', 'Ratio', 'Target', 'Result'];
  const widths = head.map((title, i) => Math.max(title.length, ...body.map((row) => row[i].length)));
  const rows = [head, widths.map((width) => '-'.repeat(width)), ...body];
  const methods = new Set(Object.values(results).flatMap(({ lines }) => lines.map(({ method }) => method)));
  return [
    ...rows.map((row) => `| ${row.map((cell, i) => cell.padEnd(widths[i])).join(' | ')} |`),
    '',
    `Rates are per second of the server's CPU, Redis's included. ${cpus()[0].model}.`,
    ...methods,
  ].join('\n');
}

/** What earlier runs left. @param {string} name @returns {Results} */
export function readResults(name) {
  const file = join(OUT, `${name}.json`);
  return existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : {};
}

/** @param {string} name @param {Results} results */
export function writeResults(name, results) {
  mkdirSync(OUT, { recursive: true });
  writeFileSync(join(OUT, `${name}.json`), JSON.stringify(results, null, 2));
  writeFileSync(join(OUT, `${name}.md`), `${table(results)}\n`);
}
