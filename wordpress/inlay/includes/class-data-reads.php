<?php
/**
 * Tags a page with the options that it reads, and with what it reads by SQL.
 *
 * @package Inlay
 */

namespace Inlay;

/** This is how other plugins' data is seen without knowing the plugins. Option_Changes and Table_Changes purge the same tags. */
final class Data_Reads {
	/** A page that reads more than this beyond Common_Data has them added there. */
	private const MAX_OWN_TAGS = 8;

	private Tag_Collector $collector;
	private Common_Data $common;

	/** @var string[] The tags so far that Common_Data does not cover. */
	private array $own = array();

	/** How many of the filters that WordPress has applied were searched for options. */
	private int $filters_seen = 0;

	/** @var array<string, string|false|null> The tag of each table that was read, if it has one. */
	private array $tables = array();

	/** Takes the collector that gets the tags of lists, which belong to the part of the page that read them. */
	public function __construct( Tag_Collector $collector ) {
		$this->collector = $collector;
		$this->common    = Common_Data::loaded();
	}

	/** Starts listening. */
	public function watch(): void {
		add_filter( 'query', array( $this, 'note_query' ), PHP_INT_MAX );
		add_action( 'switch_blog', fn() => add_filter( 'pre_option', array( $this, 'note_option' ), 10, 2 ) );
		Transients::watch();
		add_action( 'shutdown', array( $this, 'extend_common_data' ), PHP_INT_MAX );
	}

	/**
	 * Notes an option, once the page has turned to another site of the network.
	 *
	 * @param mixed $value Passed through.
	 * @param mixed $name  The option's name.
	 * @return mixed
	 */
	public function note_option( $value, $name = '' ) {
		$this->note_if_on_another_site( Data_Tags::of( 'option', (string) $name ) );
		return $value;
	}

	/**
	 * Notes the tables that a query reads.
	 *
	 * @param mixed $text Passed through.
	 * @return mixed
	 */
	public function note_query( $text ) {
		global $wpdb;
		if ( ! is_string( $text ) ) {
			return $text;
		}
		// Nearly every query is WordPress's own, on its own tables, and is not worth parsing.
		$is_foreign = ( false !== strpos( $text, $wpdb->posts ) || false !== strpos( $text, $wpdb->comments ) ) && Sql::is_foreign();
		if ( ! ( $is_foreign || Sql::may_read_other_table( $text ) ) || Sql::is_write( $text ) ) {
			return $text;
		}
		$sql = new Sql( $text );
		foreach ( $sql->tables() as $table ) {
			$this->tables[ $table ] ??= null === Sql::core_name( $table ) ? Data_Tags::of( 'table', $table ) : false;
			$this->note_if_on_another_site( $this->tables[ $table ] );
			if ( $this->tables[ $table ] && $sql->is_list() ) {
				$this->collector->add( 'list-' . $this->tables[ $table ] );
			}
		}
		if ( $is_foreign ) {
			array_map( array( $this->collector, 'add' ), array( ...self::post_tags( $sql ), ...self::comment_tags( $sql ) ) );
		}
		return $text;
	}

	/**
	 * The page's tags for the options and tables that it has read. Runs no query.
	 *
	 * @return string[]
	 */
	public function tags(): array {
		$this->collect();
		$own = $this->own;
		return array( Tags::COMMON, ...( count( $own ) > self::MAX_OWN_TAGS ? array_unique( array_map( array( Tags::class, 'wide' ), $own ) ) : $own ) );
	}

	/** Adds to Common_Data what this page could not name, and the tables that other pages may now get from a transient. */
	public function extend_common_data(): void {
		$own = $this->own; // What was read after the page left is no part of it.
		// A page for a user is not stored, and reads what only the admin bar or the editor needs.
		if ( ! $own || ! did_action( 'wp_loaded' ) || is_user_logged_in() || ! empty( $GLOBALS['_wp_switched_stack'] ) ) {
			return;
		}
		$this->common->add( ...( count( $own ) > self::MAX_OWN_TAGS ? $own : preg_grep( '/^table-/', Transients::were_written() ? $own : array() ) ) );
	}

	/**
	 * Tags the page at once with data of a site that it has switched to, since a tag names the current site.
	 *
	 * @param string|false|null $tag That of an option or table, if it has one.
	 */
	private function note_if_on_another_site( $tag ): void {
		if ( $tag && ! empty( $GLOBALS['_wp_switched_stack'] ) ) {
			array_map( array( $this->collector, 'add_to_page' ), array( $tag, Tags::SITE ) );
		}
	}

	/** Brings the page's own tags up to date. */
	private function collect(): void {
		// WordPress counts the calls of each filter, and get_option() applies one that holds the name. Going by those
		// counts costs nothing for each read, and includes what was read before this plugin loaded.
		$filters             = array_slice( array_keys( $GLOBALS['wp_filters'] ), $this->filters_seen );
		$this->filters_seen += count( $filters );
		preg_match_all( '/\0pre_option_\K[^\0]+/', "\0" . implode( "\0", $filters ), $names );
		// Most names are on the list as they are, and need no further look.
		$names     = substr_replace( $this->common->missing( substr_replace( $names[0], 'option-', 0, 0 ) ), '', 0, strlen( 'option-' ) );
		$options   = array_map( static fn( string $name ): ?string => Data_Tags::of( 'option', $name ), $names );
		$this->own = $this->common->missing( array_filter( array( ...$this->own, ...$options, ...array_values( $this->tables ) ) ) );
	}

	/**
	 * The tags for posts that a plugin reads with its own SQL. What it selects or sorts by is unknown, so any edit counts.
	 *
	 * @return string[]
	 */
	private static function post_tags( Sql $sql ): array {
		global $wpdb;
		if ( ! $sql->selects_from( $wpdb->posts ) || $sql->strings( '(?:post_name|post_title|guid)' ) ) {
			return array();
		}
		$tags = array_map( static fn( int $id ): string => "post-$id", $sql->ids( 'ID' ) );
		if ( ! $tags ) {
			$types = $sql->strings( 'post_type' );
			foreach ( array_map( 'sanitize_key', $types ? $types : get_post_types( array( 'public' => true ) ) ) as $type ) {
				array_push( $tags, "list-$type", "edit-$type" );
			}
		}
		return array_values( $tags );
	}

	/**
	 * The tags for comments that a plugin reads with its own SQL.
	 *
	 * @return string[]
	 */
	private static function comment_tags( Sql $sql ): array {
		global $wpdb;
		if ( ! $sql->selects_from( $wpdb->comments ) ) {
			return array();
		}
		$posts = array_values( $sql->ids( 'comment_post_ID' ) );
		return $posts ? array_map( static fn( int $id ): string => "comments-$id", $posts ) : array( Tags::COMMENTS );
	}
}
