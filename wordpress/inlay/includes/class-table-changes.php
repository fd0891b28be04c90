<?php
/**
 * Turns writes by other plugins' SQL into purges.
 *
 * @package Inlay
 */

namespace Inlay;

/**
 * Plugins such as Yoast keep a row for each post, which every page reads and every save writes. So what is written along
 * with a save is taken to be about the thing saved, whose own purge covers it, and expires only lists of that table's rows.
 */
final class Table_Changes {
	/** More posts than this, written one by one, count as a change to all. */
	private const MAX_POSTS = 1000;

	private Outbox $outbox;
	private Post_Changes $post_changes;

	/** @var array{text: string, site: int, is_direct: bool}|null The last write, until it is known whether it changed a row. */
	private ?array $running = null;

	/** @var array<int, array<string, bool>> By site and tag: whether a write was neither part of loading WordPress nor of a save. */
	private array $written = array();

	/** @var array<int, array<int, bool>> By site and post: whether its own row was written, and not only its fields. */
	private array $posts = array();

	/** Takes the outbox that sends its purges, and the class that purges for a post. */
	public function __construct( Outbox $outbox, Post_Changes $post_changes ) {
		$this->outbox       = $outbox;
		$this->post_changes = $post_changes;
	}

	/** Starts listening. */
	public function watch(): void {
		add_filter( 'query', array( $this, 'note_query' ), PHP_INT_MAX );
		add_action( 'inlay_before_flush', array( $this, 'settle' ), 5 ); // Before Post_Changes settles.
		Transients::watch();
	}

	/**
	 * Notes a statement that is about to run.
	 *
	 * @param mixed $text Passed through.
	 * @return mixed
	 */
	public function note_query( $text ) {
		$this->finish_write();
		if ( is_string( $text ) && Sql::is_write( $text ) && ! Request::is_in_template() && Sql::is_foreign() ) {
			$this->running = array(
				'text'      => $text,
				'site'      => get_current_blog_id(),
				'is_direct' => did_action( 'wp_loaded' ) && ! $this->has_saved(),
			);
		}
		return $text;
	}

	/** Adds the purges for this request's writes to the outbox. */
	public function settle(): void {
		$this->finish_write();
		list( $written, $posts, $has_saved ) = array( $this->written, $this->posts, $this->has_saved() );
		list( $this->written, $this->posts ) = array( array(), array() );
		foreach ( array_keys( $written + $posts ) as $site ) {
			Outbox::on_site( $site, fn() => $this->purge( $written[ $site ] ?? array(), $posts[ $site ] ?? array(), $has_saved ) );
		}
	}

	/** Whether something is being saved, outside a plugin's own screen. There, the plugin's tables are what is edited. */
	private function has_saved(): bool {
		// A shop saves a product with its own SQL. A command that writes posts so is more likely going through every table.
		return ( Request::has_saved() || ( $this->posts && ! Request::is_command() ) ) && ! Request::is_plugin_screen();
	}

	/** Records the last write, unless it changed nothing. No hook follows a query, but wpdb keeps its result until the next. */
	private function finish_write(): void {
		global $wpdb;
		list( $write, $this->running ) = array( $this->running, null );
		if ( null === $write || ( $wpdb->last_query === $write['text'] && ! $wpdb->rows_affected && ! preg_match( '/^\s*TRUNCATE/i', $write['text'] ) ) ) {
			return;
		}
		$sql  = new Sql( $write['text'] );
		$site = $write['site'];
		foreach ( $sql->written_tables() as $table ) {
			$core = Sql::core_name( $table );
			$ids  = in_array( $core, array( 'posts', 'postmeta' ), true ) ? $sql->ids( 'posts' === $core ? 'ID' : 'post_id' ) : array();
			if ( $ids && count( $this->posts[ $site ] ?? array() ) + count( $ids ) <= self::MAX_POSTS ) {
				foreach ( $ids as $id ) {
					$this->posts[ $site ][ $id ] = 'posts' === $core || ! empty( $this->posts[ $site ][ $id ] );
				}
				continue;
			}
			$tag = null === $core ? Data_Tags::of( 'table', $table ) : self::core_tag( $core, $write['text'] );
			if ( null !== $tag ) {
				// A write by ID excuses a plugin's own tables only, and not more posts than were noted or the rest of WordPress's.
				$is_direct                      = $write['is_direct'] || $ids || ( null !== $core && $this->posts && ! Request::has_saved() );
				$this->written[ $site ][ $tag ] = $is_direct || ! empty( $this->written[ $site ][ $tag ] );
			}
		}
	}

	/** What a write to one of WordPress's tables may change: one option, the whole site, or nothing that pages show. */
	private static function core_tag( string $table, string $text ): ?string {
		if ( 'options' === $table && preg_match( "/\\boption_name\\b[^']*+'([^']*+)'/", $text, $name ) ) {
			return Data_Tags::of( 'option', str_replace( '\\', '', $name[1] ) );
		}
		return in_array( $table, array( 'usermeta', 'commentmeta', 'signups', 'registration_log' ), true ) ? null : Tags::SITE;
	}

	/**
	 * Purges the current site.
	 *
	 * @param array<string, bool> $written   Its part of $this->written.
	 * @param array<int, bool>    $posts     Its part of $this->posts.
	 * @param bool                $has_saved From has_saved().
	 */
	private function purge( array $written, array $posts, bool $has_saved ): void {
		$is_edit = Request::is_edit();
		$batch   = $this->outbox->batch();
		if ( $is_edit || $has_saved ) {
			$batch->expire->tags( ...preg_filter( '/^table-/', 'list-table-', array_keys( $written ) ) );
		}
		if ( ! $is_edit ) {
			return;
		}
		foreach ( $posts as $id => $may_have_moved ) {
			$this->post_changes->note_unknown_change( $id, $may_have_moved );
		}
		$tags = array_keys( $has_saved ? array_filter( $written ) : $written );
		if ( in_array( Tags::SITE, $tags, true ) ) {
			$this->outbox->expire_site_and_stories();
		} elseif ( $tags && is_network_admin() ) {
			$batch->expire->network();
		} else {
			Data_Tags::expire( $batch, ...$tags );
		}
	}
}
