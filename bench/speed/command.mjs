// What bench/run and bench/purge share: their options, running the rows, and the exit code.
import { parseArgs } from 'node:util';
import { run } from '../lib/processes.mjs';
import { buildInlay } from '../lib/servers.mjs';
import { drawChart } from './chart.mjs';
import { readResults, table, verdict, writeResults } from './report.mjs';
import { buildRig } from './rig.mjs';

/**
 * @typedef {object} Row
 * @property {string} about
 * @property {string[]} [parts] those that can be run alone
 * @property {(plan: import('./race.mjs').Plan) => AsyncIterable<import('./report.mjs').Line>} measure
 */

/** @param {string} name @param {Record<string, Row>} rows @param {boolean} charts */
function usage(name, rows, charts) {
  const list = Object.entries(rows).map(([row, { about, parts }]) => `  ${row.padEnd(13)}${about}${parts ? ` [${parts.join(' ')}]` : ''}`);
  return `usage: bench/${name} [ROW[:PART]...] [OPTION...]

${list.join('\n')}

  --rounds N   rounds for each server; the median is reported (5)
  --seconds N  length of a round (1)
  --warmup N   the most seconds that Inlay's compilers get to settle (20)
  --hold       keep the first warmed Inlay under its load, for a profiler
  --report     measure nothing, and print the results kept in bench/out${charts ? '\n  --chart      draw docs/benchmarks.svg from those results' : ''}

INLAY_JAVA_OPTS reaches Inlay's JVM. Exits with 1 if a row fails, 2 for bad usage, 3 if a target is missed.`;
}

/** @param {Record<string, Row>} rows @param {boolean} charts */
function readArguments(rows, charts) {
  const [text, flag] = /** @type {const} */ ([{ type: 'string' }, { type: 'boolean' }]);
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: { rounds: text, seconds: text, warmup: text, hold: flag, report: flag, chart: flag, help: { ...flag, short: 'h' } },
  });
  const number = (/** @type {'rounds' | 'seconds' | 'warmup'} */ option, /** @type {number} */ usual) => {
    const value = Number(values[option] ?? usual);
    if (!Number.isInteger(value) || value < 1 || value > 600) throw new Error(`--${option}: expected a whole number from 1 to 600`);
    return value;
  };
  if (values.chart && !charts) throw new Error('--chart: these rows have no chart');
  const asked = (positionals.length > 0 ? positionals : Object.keys(rows)).map((word) => {
    const [row, part] = word.split(':');
    if (!Object.hasOwn(rows, row) || (part !== undefined && !rows[row].parts?.includes(part))) throw new Error(`there is no row ${word}`);
    return { row, part };
  });
  const timing = { rounds: number('rounds', 5), seconds: number('seconds', 1), warmup: number('warmup', 20), hold: Boolean(values.hold) };
  return { values, timing, asked: values.report ? [] : asked };
}

/** @param {{rounds: number, seconds: number}} timing @param {import('./rig.mjs').Rig} rig */
async function method({ rounds, seconds }, { site }) {
  const java = (await run(['java', '--version'])).split('\n')[0];
  const options = process.env.INLAY_JAVA_OPTS ? ` with ${process.env.INLAY_JAVA_OPTS}` : '';
  return `Median of ${rounds} rounds of ${seconds} s; ${await buildInlay()} on ${java}${options}; pages of WordPress ${site.release}.`;
}

/** @param {string} name @param {Record<string, Row>} rows @param {boolean} charts */
export async function command(name, rows, charts) {
  let request;
  try {
    request = readArguments(rows, charts);
  } catch (problem) {
    console.error(`bench/${name}: ${/** @type {Error} */ (problem).message}\n\n${usage(name, rows, charts)}`);
    process.exit(2);
  }
  const { values, timing, asked } = request;
  if (values.help) return console.log(usage(name, rows, charts));

  const inOrder = (/** @type {import('./report.mjs').Results} */ all) =>
    Object.fromEntries(Object.keys(rows).flatMap((row) => (row in all ? [[row, all[row]]] : [])));
  let results = readResults(name);
  let rig;
  let exitCode = 0;
  for (const { row, part } of asked) {
    rig ??= await buildRig();
    const began = performance.now();
    console.error(`${row}: ${rows[row].about}`);
    const wants = (/** @type {string} */ candidate) => part === undefined || candidate === part;
    /** @type {import('./report.mjs').RowResult} */
    const result = { lines: results[row]?.lines.filter((line) => !wants(line.part)) ?? [] };
    try {
      for await (const line of rows[row].measure({ ...timing, rig, wants })) {
        result.lines.push({ ...line, method: await method(timing, rig) });
        if (verdict(line)?.met === false) exitCode ||= 3;
      }
    } catch (problem) {
      result.failure = /** @type {Error} */ (problem).message;
      console.error(`  FAILED: ${result.failure}`);
      exitCode = 1;
    }
    for (const complaint of (await rig.clear()).slice(0, 5)) console.error(`  logged: ${complaint}`);
    const { parts = [] } = rows[row];
    result.lines.sort((a, b) => parts.indexOf(a.part) - parts.indexOf(b.part));
    results = inOrder({ ...results, [row]: result });
    writeResults(name, results);
    console.error(`  ${Math.round((performance.now() - began) / 1000)} s`);
  }
  console.log(table(values.report ? results : Object.fromEntries(asked.map(({ row }) => [row, results[row]]))));
  if (values.chart) console.log(`Drew ${drawChart(results)}`);
  process.exit(exitCode);
}
