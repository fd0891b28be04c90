// A real WordPress with the plugin, behind both Inlay and Varnish.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { LOOPBACK, request } from '../lib/net.mjs';
import { startInlay, startVarnish, startWordPress } from '../lib/servers.mjs';
import { CONSENT_COOKIE } from './readers.mjs';

export const HOST = 'news.test';

/** @typedef {{id: number, path: string, lists: string[]}} Story `lists` are the archives that hold it */

/** PHP that describes posts as stories. */
const DESCRIBE = `$describe = fn($post) => ['id' => $post->ID, 'path' => wp_make_link_relative(get_permalink($post)),
  'lists' => array_map(fn($term) => wp_make_link_relative(get_term_link($term)), get_the_category($post->ID))];`;

/** PHP that publishes a story with the text of one of the fixture's. */
const PUBLISH = `$texts = get_posts(['numberposts' => 20, 'order' => 'ASC', 'orderby' => 'ID', 'has_password' => false]);
  $publish = fn($n, $time) => wp_insert_post(['post_title' => "Report $n: " . $texts[$n % 20]->post_title, 'post_status' => 'publish',
    'post_content' => $texts[$n % 20]->post_content, 'post_author' => 2 + $n % 3, 'post_category' => [2 + $n % 6],
    'post_date' => gmdate('Y-m-d H:i:s', $time)]);`;

/** PHP that notes the microseconds of CPU that its process has used before WordPress loads. */
const CPU_CLOCK = `function bench_cpu() {
    $used = getrusage();
    return 1e6 * ($used['ru_utime.tv_sec'] + $used['ru_stime.tv_sec']) + $used['ru_utime.tv_usec'] + $used['ru_stime.tv_usec'];
  }
  define('BENCH_START', bench_cpu());`;

/** The usual advice for WordPress: drop every cookie but a session's, and let a plugin purge a story and its lists. */
const vcl = (/** @type {number} */ port) => `vcl 4.1;
  backend default { .host = "${LOOPBACK}"; .port = "${port}"; }
  sub vcl_recv {
    if (req.method == "PURGE") { return (purge); }
    if (req.url ~ "^/wp-(admin|login|cron)" || req.http.Cookie ~ "wordpress_logged_in_|wp-postpass_|comment_author_") { return (pass); }
    unset req.http.Cookie;
  }
  sub vcl_backend_response { set beresp.ttl = 1h; }`;

/**
 * @param {string} theme
 * @param {number} storyCount
 */
export async function startSite(theme, storyCount) {
  const wordpress = await startWordPress(`http://${HOST}`, '6.8');
  const content = join(wordpress.directory, 'www/wp-content');
  const log = join(wordpress.directory, 'log/renders');
  const inlay = await startInlay({ origin: `http://${LOOPBACK}:${wordpress.port}` });
  const varnish = await startVarnish(vcl(wordpress.port));

  await wordpress.php(`${PUBLISH}
    for ($n = wp_count_posts()->publish; $n < ${storyCount}; $n++) $publish($n, time() - 100 * DAY_IN_SECONDS - $n * HOUR_IN_SECONDS);
    foreach (get_posts(['has_password' => true]) as $post) wp_update_post(['ID' => $post->ID, 'post_password' => '']);
    update_option('comment_previously_approved', 0);
    switch_theme('${theme}');
    update_option('theme_switched', false);
    update_option('sidebars_widgets', ['sidebar-1' => ['block-2', 'block-3', 'block-4', 'block-5', 'block-6'], 'array_version' => 3]);`);
  writeFileSync(log, '');
  const config = join(wordpress.directory, 'www/wp-config.php');
  writeFileSync(config, readFileSync(config, 'utf8').replace('<?php', () => `<?php ${CPU_CLOCK}`));
  writeFileSync(
    join(content, 'mu-plugins/bench.php'),
    `<?php
    define('INLAY_ADMIN_URL', 'http://${LOOPBACK}:${inlay.adminPort}');
    define('INLAY_TOKEN', '${inlay.token}');
    $via = isset($_SERVER['HTTP_X_VARNISH']) ? 'Varnish' : (isset($_SERVER['HTTP_INLAY_READER']) ? 'Inlay' : '');
    if ($via && !preg_match('/wp-comments-post|inlay-proof/', $_SERVER['REQUEST_URI'])) file_put_contents('${log}', "$via $_SERVER[REQUEST_URI] " . ($_SERVER['HTTP_COOKIE'] ?? '') . "\\n", FILE_APPEND);
    if ($plugin = $_SERVER['HTTP_BENCH_PLUGIN'] ?? '') {
      if ($plugin === 'off') add_filter('option_active_plugins', fn($all) => array_diff($all, ['inlay/inlay.php']));
      add_action('shutdown', fn() => file_put_contents('${log}', "$plugin " . (bench_cpu() - BENCH_START) . "\\n", FILE_APPEND), PHP_INT_MAX);
    }`,
  );
  mkdirSync(join(content, 'plugins'), { recursive: true });
  writeFileSync(
    join(content, 'plugins/consent.php'),
    `<?php // Plugin Name: Consent
    add_action('wp_footer', fn() => print ['yes' => '<img src="/pixel.gif" alt="">', 'no' => ''][$_COOKIE['${CONSENT_COOKIE}'] ?? ''] ?? '<p>Accept advertising?</p>');`,
  );
  await wordpress.php("require_once ABSPATH . 'wp-admin/includes/plugin.php'; activate_plugin('consent.php');");
  await wordpress.addPlugin();

  /** @type {Story[]} Newest first. */
  const stories = JSON.parse(await wordpress.php(`${DESCRIBE} echo json_encode(array_map($describe, get_posts(['numberposts' => -1])));`));
  const opened = Math.floor(Date.now() / 1000) - 1800;

  /** @param {Story} story */
  async function purgeVarnish({ path, lists }) {
    for (const url of [path, '/', ...lists]) await request(varnish.port, url, { method: 'PURGE', headers: { Host: HOST } });
  }

  return {
    caches: { Inlay: inlay.port, Varnish: varnish.port },
    token: inlay.token,
    wordpress,
    stories,
    categories: wordpress.paths.filter((path) => path.startsWith('/category/')),

    /** The requests that have reached PHP through a cache, but for posted comments and Inlay's questions about cookies. @param {string} cache */
    renders: (cache) => readFileSync(log, 'utf8').split('\n').filter((line) => line.startsWith(`${cache} `)),

    /** Turns on caching for members, and makes each of these readers a subscriber with a session. @param {import('./readers.mjs').Reader[]} readers */
    async signIn(readers) {
      writeFileSync(join(content, 'mu-plugins/members.php'), "<?php define('INLAY_MEMBERS', true);");
      const cookies = await wordpress.php(`add_filter('wp_hash_password_options', fn() => ['cost' => 4]);
        for ($n = 0; $n < ${readers.length}; $n++) {
          $id = wp_insert_user(['user_login' => "member$n", 'user_pass' => wp_generate_password(), 'user_email' => "member$n@example.test"]);
          echo LOGGED_IN_COOKIE, '=', rawurlencode(wp_generate_auth_cookie($id, time() + DAY_IN_SECONDS, 'logged_in')), "\\n";
        }`);
      for (const [index, line] of cookies.trim().split('\n').entries()) {
        const [name, value] = line.split('=');
        readers[index].cookies.set(name, value);
        readers[index].isMember = true;
      }
    },

    async publish() {
      const number = stories.length;
      const code = `${PUBLISH} ${DESCRIBE} echo json_encode($describe(get_post($publish(${number}, ${opened + number - storyCount}))));`;
      stories.unshift(JSON.parse(await wordpress.php(code)));
      await purgeVarnish(stories[0]);
    },

    /**
     * Posts a comment that is approved at once, and keeps the cookies that WordPress gives its author.
     * @param {import('./readers.mjs').Reader} reader
     * @param {Story} story
     */
    async comment(reader, story) {
      const author = `Fan ${reader.address}`;
      const email = `${reader.address}@example.test`;
      const form = { comment_post_ID: String(story.id), author, email, comment: `Said at ${performance.now()}`, 'wp-comment-cookies-consent': 'yes' };
      const { status, headers, body } = await request(inlay.port, '/wp-comments-post.php', {
        method: 'POST',
        from: reader.address,
        headers: { Host: HOST, 'Content-Type': 'application/x-www-form-urlencoded' },
        body: new URLSearchParams(form).toString(),
      });
      if (status !== 302) throw new Error(`a comment was answered ${status}: ${body.toString().slice(-400)}`);
      for (const line of headers['set-cookie'] ?? []) {
        const [name, value] = line.split(';')[0].split('=');
        if (!/max-age=0\b/i.test(line)) reader.cookies.set(name, value);
      }
      await purgeVarnish(story);
    },

    async stop() {
      await Promise.all([inlay.stop(), varnish.stop()]);
      wordpress.stop();
    },
  };
}
