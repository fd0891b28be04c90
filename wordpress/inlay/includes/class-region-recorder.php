<?php
/**
 * Works out which parts of a page read which data.
 *
 * @package Inlay
 */

namespace Inlay;

use WP_Comment_Query;
use WP_Query;
use WP_Term_Query;

/**
 * Keeps a stack of the parts that are being rendered, with the page at the bottom. A part that ends as a region keeps its
 * tags, and its output gets a comment at each end for Region_Header to find. Any other part gives its tags to its parent.
 */
final class Region_Recorder {
	private Tag_Collector $tags;

	/** The outermost part. */
	public Region $page;

	/** The innermost open part. The others are its ancestors. */
	private Region $current;

	private int $count = 0;

	/** @var int[] The posts whose title or link has been asked for, in order and with repeats. */
	private array $shown = array();

	/** Takes the collector whose tags it divides. */
	public function __construct( Tag_Collector $tags ) {
		$this->tags    = $tags;
		$this->page    = new Region( 'page', null );
		$this->current = $this->page;
	}

	/** Starts listening for what the open part reads. */
	public function watch(): void {
		add_action( 'inlay_list_read', array( $this, 'note_list' ) );
		add_action( 'inlay_renew_every', fn( int $seconds ) => $this->current->renew_every( $seconds ) );
		add_filter( 'term_link', array( $this, 'note_link' ), PHP_INT_MAX, 2 );
		foreach ( array( 'posts_pre_query', 'terms_pre_query', 'comments_pre_query' ) as $hook ) {
			add_filter( $hook, array( $this, 'note_query' ), PHP_INT_MAX, 2 );
		}
		foreach ( array( 'the_title', 'post_link', 'post_type_link' ) as $hook ) {
			add_filter( $hook, array( $this, 'note_shown' ), PHP_INT_MAX, 2 );
		}
	}

	/** Starts a part, and returns it. */
	public function begin( string $key ): Region {
		$this->current->tags += $this->tags->swap( array() );
		$this->current        = new Region( $key, $this->current );
		return $this->current;
	}

	/**
	 * Ends the innermost part with this key, if there is one, and returns its output.
	 *
	 * @param string $key        As given to begin().
	 * @param mixed  $definition What the editor or the theme asked for.
	 * @param string $html       The part's output.
	 */
	public function end( string $key, $definition, string $html ): string {
		$part = $this->current;
		while ( $part && $part->key !== $key ) {
			$part = $part->parent;
		}
		if ( ! $part ) {
			return $html;
		}
		$this->unwind_to( $key );
		if ( ! $part->is_live || ( ! $part->tags && null === $part->every ) ) {
			$this->dissolve();
			return $html;
		}
		$this->current = $part->parent;
		$part->close( $definition, $html );
		$this->current->inner[ ++$this->count ] = $part;
		return $part->is_empty ? $html : Region_Header::mark( $this->count, $html );
	}

	/** Ends the parts that are still open. */
	public function end_all(): void {
		$this->unwind_to( $this->page->key );
	}

	/** Gives the page its last tags, and those that belong to no one part. */
	public function collect_tags(): void {
		$this->end_all();
		$this->page->tags += array_fill_keys( $this->tags->all(), true );
	}

	/**
	 * Notes the type of a block that printed something.
	 *
	 * @param mixed $html  Passed through.
	 * @param mixed $block Its name, attributes and inner blocks.
	 * @return mixed
	 */
	public function note_block( $html, $block = null ) {
		if ( '' !== $html ) {
			$this->current->block_types[ $block['blockName'] ?? '' ] = true;
		}
		return $html;
	}

	/**
	 * Notes a link to a term's archive.
	 *
	 * @param mixed $url  Passed through.
	 * @param mixed $term The term.
	 * @return mixed
	 */
	public function note_link( $url, $term = null ) {
		$this->current->links[ 'link-' . (int) ( $term->term_id ?? 0 ) ] = true;
		return $url;
	}

	/**
	 * Notes that a post is being shown.
	 *
	 * @param mixed $text Its title or link. Passed through.
	 * @param mixed $post The post, or its ID.
	 * @return mixed
	 */
	public function note_shown( $text, $post = null ) {
		$this->shown[] = self::id_of( $post );
		return $text;
	}

	/** Makes the open part a region, since it has read a list. */
	public function note_list( string $tag ): void {
		$this->current->is_live                = true;
		$this->current->list_readers[ $tag ] ??= Page_Lists::caller();
	}

	/**
	 * Adds a query to what decides the open part's content.
	 *
	 * @param mixed $result Passed through.
	 * @param mixed $query  Plugins apply these filters with all sorts.
	 * @return mixed
	 */
	public function note_query( $result, $query = null ) {
		// Which posts' terms a list loads depends on what the page has loaded already.
		$lists_terms = $query instanceof WP_Term_Query && empty( $query->query_vars['object_ids'] );
		if ( $this->current->parent && ( $query instanceof WP_Query || $lists_terms || $query instanceof WP_Comment_Query ) ) {
			// The SQL shows other plugins' conditions. The time of day in it, and the random escape for "%", differ on each render.
			// The clause for a member's own private posts differs for each member of a group.
			$this->current->inputs[] = array( $query->query_vars, preg_replace( '/\d{4}-\d\d-\d\d \d\d:\d\d:\d\d|\{[0-9a-f]{40,}\}|post_author = \d+(?= AND \S+post_status = \'private\')/', '', (string) $query->request ) );
		}
		if ( $this->count && $query instanceof WP_Query ) {
			$this->note_left_out( wp_parse_id_list( $query->get( 'post__not_in' ) ) );
			$this->current->queries[] = array( $query, count( $this->shown ) );
		}
		return $result;
	}

	/** A post that a query of the open part found, and that was not shown afterwards, may have been left out in PHP. */
	private function note_skipped(): void {
		foreach ( $this->current->queries as list( $query, $shown_before ) ) {
			$found = array_map( array( self::class, 'id_of' ), (array) ( $query->posts ?? array() ) );
			$this->note_left_out( array_diff( $found, array_slice( $this->shown, $shown_before ) ) );
		}
		$this->current->queries = array();
	}

	/**
	 * The ID of a post, or 0.
	 *
	 * @param mixed $post The post, or its ID.
	 */
	private static function id_of( $post ): int {
		return (int) ( is_numeric( $post ) ? $post : $post->ID ?? 0 );
	}

	/**
	 * Themes leave out of one list what another has shown, so the open part takes the tags of each region that shows these posts.
	 *
	 * @param int[] $ids The posts that a list leaves out. The page's own is left out wherever it is shown.
	 */
	private function note_left_out( array $ids ): void {
		$others = array_diff( $ids, array( is_singular() ? get_queried_object_id() : 0 ) );
		$tags   = array_flip( array_map( static fn( int $id ): string => Tags::scoped( "post-$id" ), $others ) );
		for ( $part = $this->current; $part; $part = $part->parent ) {
			foreach ( $part->inner as $region ) {
				if ( array_intersect_key( $tags, $region->tags ) ) {
					$this->current->tags         += $region->tags;
					$this->current->list_readers += $region->list_readers;
				}
			}
		}
	}

	/** Collects the tags so far, and dissolves the parts whose end never came, as after an early return. */
	private function unwind_to( string $key ): void {
		$this->current->tags += $this->tags->swap( array() );
		$this->note_skipped();
		while ( $this->current->key !== $key ) {
			$this->dissolve();
			$this->note_skipped();
		}
	}

	/** Gives all that the innermost part has to its parent. */
	private function dissolve(): void {
		$part          = $this->current;
		$this->current = $part->parent;
		$this->current->absorb( $part );
		$this->current->inner += $part->inner;
	}
}
