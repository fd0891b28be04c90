package inlay.cli.wordpress;

/** Must-use plugins that keep and change their data in the ways that well-known plugins do. */
final class StandIns {
  static final String TABLES =
      """
      foreach (['restricted (term_id int)', 'redirects (path text, hits int default 0)', 'seo (post_id int, title text)',
          'views (post_id int primary key, count int)', 'events (post_id int, starts int)', 'rates (name text)', 'fares (name text)', 'unread (id int)'] as $table) {
        $wpdb->query("CREATE TABLE wp_$table");
      }
      """;

  static final String PLUGINS =
      """
      function route($name, $callback) {
        add_action('rest_api_init', fn() => register_rest_route('other/v1', $name, ['methods' => 'POST',
          'permission_callback' => '__return_true', 'callback' => fn($request) => [$callback($request, $GLOBALS['wpdb'])]]));
      }

      $GLOBALS['wpdb']->tables[] = 'seo';

      // Languages: a cookie from PHP unless there is a cache.
      add_action('template_redirect', fn() => WP_CACHE || setcookie('language', 'en'));

      // Memberships: every page reads the table, joined to the posts. Every request notes the time, and renders count visits.
      route('restrict', fn($request, $db) => $db->insert('wp_restricted', ['term_id' => $request['term']]));
      add_filter('the_content', function ($text) {
        $terms = $GLOBALS['wpdb']->get_col("SELECT r.term_id FROM wp_restricted r LEFT JOIN wp_posts p ON p.ID = r.term_id");
        return $terms && has_category(array_map('intval', $terms)) ? 'Members only' : $text;
      });
      add_action('init', fn() => update_option('libraries', ['checked' => microtime(true)] + get_option('libraries', ['payments' => 3])));
      add_action('wp_head', fn() => update_option('visits', get_option('visits') + 1));

      // Redirects: looked up on every request, and counted by readers' requests.
      route('redirect', fn($request, $db) => $db->insert('wp_redirects', ['path' => $request['path']]));
      add_action('template_redirect', function () {
        global $wpdb;
        $where = $wpdb->prepare('WHERE path = %s', $_SERVER['REQUEST_URI']);
        if ($wpdb->get_var("SELECT path FROM `wp_redirects` $where")) {
          $wpdb->query("UPDATE wp_redirects SET hits = hits + 1 $where");
          exit(wp_redirect(home_url('/'), 301) ? '' : 'failed');
        }
      }, 0);

      // A shop: more options on every page than a header could name, and one that a single page reads.
      $currency = get_option('currency'); // As it loads, which is before Inlay's plugin does.
      route('option', fn($request) => update_option($request['name'], $request['value']));
      route('rewrite', fn($request) => ($value = get_option('currency')) && delete_option('currency') && add_option('currency', $value));
      add_action('wp_footer', function () use ($currency) {
        for ($i = 0; $i < 300; $i++) get_option("shop_setting_with_a_long_name_$i");
        echo 'Prices in ', $currency, isset($_GET['delivery']) ? get_option('delivery') : '';
      });

      // SEO: a row for each post, which its page reads and each save writes, and a sitemap by SQL.
      add_action('wp_insert_post', fn($id, $post) => $GLOBALS['wpdb']->insert('wp_seo', ['post_id' => $id, 'title' => $post->post_title]), 10, 2);
      add_action('wp_insert_comment', fn($id) => $GLOBALS['wpdb']->insert('wp_seo', ['post_id' => 0]));
      add_action('profile_update', fn($id) => update_user_meta($id, 'profile_saved', time()) && $GLOBALS['wpdb']->insert('wp_seo', ['post_id' => 0]));
      add_action('wp_head', fn() => $GLOBALS['wpdb']->get_var("SELECT title FROM wp_seo WHERE `post_id` = '" . get_queried_object_id() . "' ORDER BY title"));
      add_action('template_redirect', fn() => isset($_GET['map']) && exit('<html>' . implode(' ',
        $GLOBALS['wpdb']->get_col("SELECT post_name FROM wp_posts WHERE post_status = 'publish' AND post_type IN ('post')")) . '</html>'));

      // Co-authors: a term for each author, saved again with each post.
      add_action('wp_insert_post', fn() => wp_update_term(6, 'category'));

      // A view counter that pages call, whoever reads them.
      route('view', fn($request, $db) => update_post_meta(5, 'post_views', get_post_meta(5, 'post_views', true) . '1')
        && $db->query('INSERT INTO wp_views VALUES (5, 1) ON DUPLICATE KEY UPDATE count = count + 1'));
      add_action('wp_footer', fn() => $GLOBALS['wpdb']->get_var('SELECT count FROM wp_views WHERE post_id = 5'));

      // Custom fields, and a calendar that lists a table which saves write.
      add_action('init', fn() => register_post_meta('post', 'expert_view', ['show_in_rest' => true, 'single' => true]));
      add_action('wp_footer', fn() => is_single() && print get_post_meta(get_queried_object_id(), 'expert_view', true));
      add_action('wp_insert_post', fn($id, $post) => 'Cup final' === $post->post_title && $GLOBALS['wpdb']->insert('wp_events', ['post_id' => $id]), 10, 2);
      add_action('wp_footer', fn() => isset($_GET['events']) && print 'Events: ' . count($GLOBALS['wpdb']->get_col('SELECT post_id FROM wp_events ORDER BY starts')));

      // A table that only the first page reads, since the others get its rows from a transient.
      route('rate', fn($request, $db) => $db->insert('wp_rates', ['name' => $request['name']]) && delete_transient('rates'));
      add_action('wp_footer', function () {
        if (!isset($_GET['rates'])) return;
        if (false === get_transient('rates')) set_transient('rates', $GLOBALS['wpdb']->get_col('SELECT name FROM wp_rates'));
        echo implode(' ', get_transient('rates'));
      });

      // A table that no page reads, since its editor stores the rows in a transient.
      route('fare', fn($request, $db) => $db->insert('wp_fares', ['name' => $request['name']])
        && set_transient('fares', $db->get_col('SELECT name FROM wp_fares')));
      add_action('wp_footer', fn() => isset($_GET['fares']) && print implode(' ', get_transient('fares') ?: []));

      // What plugins say to other caches.
      add_action('template_redirect', fn() => match ($_GET['say'] ?? '') {
        'no-cache' => do_action('litespeed_control_set_nocache', 'personal'),
        'rocket' => add_filter('do_rocket_generate_caching_files', '__return_false'),
        'tag' => do_action('litespeed_tag_add', ['odds']),
        default => null,
      });
      """;

  /** The part of WP-CLI that the plugin calls, and {@code inlay()} to run a command. */
  static final String WP_CLI =
      """
      if (PHP_SAPI !== 'cli') return;
      define('WP_CLI', true);
      class WP_CLI {
        static $command;
        static function add_command($name, $command) { self::$command = $command; }
        static function add_hook($name, $callback) { add_action("cli $name", $callback); }
        static function __callStatic($level, $arguments) { echo "$level: $arguments[0]\\n"; if ($level === 'error') exit; }
      }
      function inlay($name, $arguments = [], $options = []) { WP_CLI::$command->$name($arguments, $options); }
      """;

  private StandIns() {}
}
