// bench/run: Inlay beside Varnish and nginx.
import { command } from './command.mjs';
import { admin } from './rows/admin.mjs';
import { dcz, smaller } from './rows/dictionary.mjs';
import { bypass, filled, miss } from './rows/fetches.mjs';
import { growth } from './rows/growth.mjs';
import { blocks, bytes, identity, large, plain, sweep, tls } from './rows/hits.mjs';
import { latency } from './rows/latency.mjs';
import { many } from './rows/many.mjs';
import { members } from './rows/members.mjs';
import { sites } from './rows/sites.mjs';
import { cold, start } from './rows/starts.mjs';

await command('run', { blocks, large, dcz, smaller, plain, members, sites, many, identity, tls, bytes, latency, miss, bypass, filled, cold, start, sweep, admin, growth }, true);
