<?php
/**
 * One part of a page that is being rendered, or has been.
 *
 * @package Inlay
 */

namespace Inlay;

/** A part becomes a region, which Inlay renews apart from the page, if it reads a list or is a menu, a widget or a Live block. */
final class Region {
	/** More tags of one family than this are replaced by the family's wide tag. */
	private const MAX_TAGS_OF_A_FAMILY = 40;

	/** Pairs the hook that starts the part with the one that ends it. */
	public string $key;

	/** The part that it is in; null for the page. */
	public ?Region $parent;

	/** Whether the part is to be renewed on its own. */
	public bool $is_live = false;

	/** The most seconds between renewals, or null if only a purge renews it. */
	public ?int $every = null;

	/** @var array<string, true> */
	public array $tags = array();

	/** @var array<string, true> Tags for what it links to, which nothing purges. See Region_Header::subject(). */
	public array $links = array();

	/** @var mixed[] What decides its content: its definition, and the queries that it ran. */
	public array $inputs = array();

	/** @var array<string, true> The types of block in it, whose styles and scripts are printed elsewhere in the page. */
	public array $block_types = array();

	/** @var array<string, string> Where in the site's code it read each list, by tag. */
	public array $list_readers = array();

	/** @var array<array{\WP_Query, int}> Its queries for posts that follow a region, each with how many posts had been shown by then. */
	public array $queries = array();

	/** @var Region[] The regions inside it, by number. */
	public array $inner = array();

	/** @var mixed[] WordPress's counters at its start. */
	private array $counters;

	/** A hash of what rendering it did to the rest of the page. */
	public string $effects = '';

	/** Whether it printed nothing, and so has no place in the page. */
	public bool $is_empty = false;

	/** Notes the counters, so that close() can tell how far the part moved them. */
	public function __construct( string $key, ?Region $parent_part ) {
		$this->key      = $key;
		$this->parent   = $parent_part;
		$this->counters = $parent_part ? self::counters() : array();
	}

	/** Takes over what another part read. */
	public function absorb( self $part ): void {
		$this->tags         += $part->tags;
		$this->links        += $part->links;
		$this->block_types  += $part->block_types;
		$this->list_readers += $part->list_readers;
		array_push( $this->inputs, ...$part->inputs );
		if ( null !== $part->every ) {
			$this->renew_every( $part->every );
		}
	}

	/** Has the part renewed at least this often. */
	public function renew_every( int $seconds ): void {
		$this->every = min( $this->every ?? $seconds, $seconds );
	}

	/** The most seconds between renewals of it together with the regions inside it. */
	public function shortest_renewal(): ?int {
		$limits = array_filter( array_column( array_merge( array( $this ), $this->inner ), 'every' ) );
		return $limits ? min( $limits ) : null;
	}

	/**
	 * Ends a region, which takes over the regions inside it.
	 *
	 * @param mixed  $definition What the editor or the theme asked for, such as a block and its context.
	 * @param string $html       Its output.
	 */
	public function close( $definition, string $html ): void {
		array_map( array( $this, 'absorb' ), $this->inner );
		$this->inner    = array();
		$this->inputs[] = $definition;
		$this->is_empty = '' === trim( $html );

		$moved = array();
		foreach ( self::counters() as $kind => $group ) {
			foreach ( $group as $name => $counts ) {
				foreach ( (array) $counts as $prefix => $count ) {
					$moved[ "$name $prefix" ] = (int) $count - (int) ( ( (array) ( $this->counters[ $kind ][ $name ] ?? 0 ) )[ $prefix ] ?? 0 );
				}
			}
		}
		// Only the first few images of a page are loaded eagerly, so any more change nothing for those that follow.
		$moved['images 0'] = min( $moved['images 0'], (int) apply_filters( 'wp_omit_loading_attr_threshold', 3 ) );
		ksort( $this->block_types );
		$this->effects = self::hash( array( $this->is_empty, $this->block_types, array_filter( $moved ) ) );
	}

	/**
	 * A hash that two pages share only if this region had the same definition, queries, tags and bytes in both.
	 * Terms and users are left out: a list loads those of its posts only if the page has not loaded them already.
	 */
	public function id( string $html ): string {
		$tags = preg_grep( '/^(term|user)-/', array_keys( $this->tags ), PREG_GREP_INVERT );
		sort( $tags );
		return self::hash( array( $this->inputs, $tags, $this->effects, $this->every, md5( $html ) ) );
	}

	/** Its tags, separated by spaces. */
	public function tag_list(): string {
		$tags  = array_keys( $this->tags + $this->links );
		$wide  = array_map( array( Tags::class, 'wide' ), $tags );
		$sizes = array_count_values( $wide );
		$pick  = static fn( string $tag, string $family ): string => $sizes[ $family ] > self::MAX_TAGS_OF_A_FAMILY ? $family : $tag;
		return implode( ' ', array_unique( array_map( $pick, $tags, $wide ) ) );
	}

	/**
	 * A short hash of any data.
	 *
	 * @param mixed[] $data Objects count by their public properties.
	 */
	private static function hash( array $data ): string {
		// phpcs:ignore Generic.PHP.ForbiddenFunctions -- wp_json_encode() gives up on a value that refers to itself.
		return substr( md5( (string) json_encode( $data, JSON_PARTIAL_OUTPUT_ON_ERROR | JSON_INVALID_UTF8_SUBSTITUTE ) ), 0, 20 );
	}

	/**
	 * The counters from which WordPress numbers IDs and classes, and decides which images to load lazily.
	 *
	 * @return array<array<string, int|int[]|null>> Groups of counters by name; one may be a count for each prefix.
	 */
	private static function counters(): array {
		// These functions cannot be asked for their counts without raising them.
		static $functions = null;
		$functions      ??= array_map(
			static fn( string $name ) => new \ReflectionFunction( $name ),
			array_filter( array( 'wp_unique_id', 'wp_unique_prefixed_id' ), 'function_exists' )
		);

		$counters = array( array( 'images' => wp_increase_content_media_count( 0 ) ) );
		foreach ( $functions as $function ) {
			$counters[] = $function->getStaticVariables();
		}
		return $counters;
	}
}
