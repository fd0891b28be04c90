// Pages from a real WordPress. They are kept in bench/out until the code that makes them changes.
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { inParallel, request } from '../lib/net.mjs';
import { ROOT } from '../lib/processes.mjs';
import { startWordPress } from '../lib/servers.mjs';
import { HOST } from './pages.mjs';
import { OUT } from './report.mjs';
import { writer } from './text.mjs';

const POSTS = 400;
const SOURCES = ['bench/speed/capture.mjs', 'bench/speed/text.mjs', 'wordpress/fixture/seed.php', 'wordpress/fixture/unpack'];

/** Gives the fixture's stories text with a real vocabulary, and adds older ones after them. @param {string} file of titles and texts */
const rewriteStories = (file) => String.raw`
  $old = get_posts(['numberposts' => -1, 'has_password' => false]);
  foreach (json_decode(file_get_contents('${file}'), true) as $i => $story) {
    $like = $old[$i % count($old)];
    if ($i < count($old)) wp_update_post($story + ['ID' => $like->ID, 'post_name' => sanitize_title($story['post_title'])]);
    else wp_insert_post($story + ['post_status' => 'publish', 'post_date' => gmdate('Y-m-d H:i:s', time() - $i * 2 * DAY_IN_SECONDS),
      'post_author' => $like->post_author, 'post_category' => $like->post_category, 'tags_input' => $like->tags_input]);
  }
  echo json_encode(array_map(fn($post) => ['link' => get_permalink($post), 'title' => $post->post_title],
    get_posts(['numberposts' => -1, 'has_password' => false])));`;

/** @param {Awaited<ReturnType<typeof startWordPress>>} wordpress @returns {Promise<{link: string, title: string}[]>} the newest first */
export async function writeStories(wordpress) {
  const write = writer(1);
  const file = join(wordpress.directory, 'stories.json');
  writeFileSync(file, JSON.stringify(Array.from({ length: POSTS }, () => ({ post_title: write.headline(), post_content: write.story() }))));
  return JSON.parse(await wordpress.php(rewriteStories(file)));
}

/** @returns {Promise<import('./pages.mjs').Site>} */
async function render() {
  const wordpress = await startWordPress(`http://${HOST}`, 'newest');
  const get = async (/** @type {string} */ url) => {
    const reply = await request(wordpress.port, url.replace(`http://${HOST}`, ''), { headers: { Host: HOST } });
    if (reply.status !== 200) throw new Error(`WordPress answered ${reply.status} to ${url}`);
    return reply.body.toString();
  };
  try {
    const stories = await writeStories(wordpress);
    await wordpress.php("switch_theme('twentytwentyfive')");
    /** @type {string[]} */
    const posts = [];
    await inParallel(stories.length, 2, async (i) => (posts[i] = await get(stories[i].link)));
    await wordpress.php("switch_theme('twentytwentyone')");
    return {
      release: await wordpress.php("echo get_bloginfo('version')"),
      posts,
      blockTheme: posts[0],
      classicTheme: await get(stories[0].link),
      styles: await get('/wp-includes/blocks/navigation/style.min.css'),
      links: stories.map(({ link, title }) => `<li><a href="${link}">${title}</a></li>`),
    };
  } finally {
    wordpress.stop();
  }
}

/** @returns {Promise<import('./pages.mjs').Site>} */
export async function capture() {
  const hash = SOURCES.reduce((sum, source) => sum.update(readFileSync(join(ROOT, source))), createHash('sha256'));
  const file = join(OUT, `site-${hash.digest('hex').slice(0, 8)}.json`);
  if (!existsSync(file)) {
    console.error(`Capturing ${POSTS} posts from WordPress; later runs reuse ${file}`);
    mkdirSync(OUT, { recursive: true });
    writeFileSync(`${file}.partial`, JSON.stringify(await render()));
    renameSync(`${file}.partial`, file);
  }
  return JSON.parse(readFileSync(file, 'utf8'));
}
