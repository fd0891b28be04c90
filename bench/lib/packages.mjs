import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { ROOT } from './processes.mjs';

/** @param {string[]} options for packaging/install-tools */
export function installTools(...options) {
  if (spawnSync(join(ROOT, 'packaging/install-tools'), options, { stdio: ['inherit', 2, 2] }).status !== 0) {
    throw new Error(`packaging/install-tools ${options.join(' ')} failed`);
  }
}

/** Installs whichever of Java, Maven, npm and these Debian packages are missing. @param {string[]} names */
export function needPackages(...names) {
  installTools('bench', ...names);
}
