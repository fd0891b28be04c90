package inlay.cli.wordpress;

/** A must-use plugin that misbehaves in the footer, in the way that {@code ?do=} names. */
final class Faults {
  static final String PLUGIN =
      """
      add_action('wp_footer', function () {
        global $wpdb;
        switch ($_GET['do'] ?? '') {
          case 'fatal': no_such_function();
          case 'die': wp_die('Late', '', ['response' => 200]);
          case 'bad-query': $wpdb->get_results('SELECT * FROM missing'); break;
          case 'lose-database':
            $host = $wpdb->dbhost;
            $wpdb->suppress_errors();
            mysqli_query($wpdb->dbh, 'KILL CONNECTION_ID()');
            $wpdb->reconnect_retries = 1;
            $wpdb->dbhost = $host . '.gone';
            $wpdb->get_var('SELECT 1');
            $wpdb->dbhost = $host;
            $wpdb->get_var('SELECT 2');
            break;
          case 'donotcachepage': define('DONOTCACHEPAGE', true); break;
          case 'exit': exit;
          case 'flush': ob_flush(); break;
          case 'flush-then-die': ob_flush(); wp_die('Late', '', ['response' => 200]);
          case 'end-buffers': wp_ob_end_flush_all(); flush(); break;
        }
      });
      """;

  private Faults() {}
}
