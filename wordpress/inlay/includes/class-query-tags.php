<?php
/**
 * Which changes could alter what a post query finds.
 *
 * @package Inlay
 */

namespace Inlay;

use WP_Query;

/**
 * Tags a query with the narrowest condition that every post in its result must meet, such as a term or an author.
 * Post_State computes the same tags for a post that changes.
 */
final class Query_Tags {
	/** Sort orders that an edit to a post's text or custom fields cannot change. */
	private const EDIT_PROOF_ORDER = '/^(\s*(post_date|date|ID|none|post__in|include|parent|menu_order|author|type)\b)*\s*$/';

	/**
	 * The tags for a query that is about to run.
	 *
	 * @param WP_Query $query     With its variables settled.
	 * @param bool     $narrowed  Whether a plugin added conditions to its SQL.
	 * @param bool     $rewritten Whether a plugin changed its conditions, so that the variables prove nothing.
	 * @return string[]
	 */
	public static function of( WP_Query $query, bool $narrowed, bool $rewritten ): array {
		$types = self::types( $query );
		$ids   = $rewritten ? array() : self::ids( $query );
		if ( $ids ) {
			$tags = self::prefixed( 'post-', $ids );
		} else {
			$tags = ( $rewritten ? null : self::lists( $query, $types ) ) ?? self::prefixed( 'list-', $types );
			if ( $narrowed || $rewritten || self::reads_content( $query ) ) {
				$tags = array_merge( $tags, self::prefixed( 'edit-', $types ) );
			}
		}
		if ( $query->get( 'post__in' ) ) {
			$tags[] = Tags::STICKY;
		}
		if ( false !== strpos( self::order( $query ), 'comment_count' ) || '' !== $query->get( 'comment_count' ) ) {
			$tags[] = Tags::COMMENTS;
		}
		return $tags;
	}

	/**
	 * The post types searched, but for those whose changes purge everything anyway.
	 *
	 * @return string[]
	 */
	public static function types( WP_Query $query ): array {
		$types = $query->get( 'post_type' );
		if ( 'any' === $types || ( ! $types && ( $query->is_tax || $query->is_search ) ) ) {
			$types = get_post_types( array( 'exclude_from_search' => false ) );
		} elseif ( ! $types ) {
			$types = $query->is_attachment ? 'attachment' : ( $query->is_page ? 'page' : 'post' );
		}
		return array_diff( array_map( 'sanitize_key', (array) $types ), Post_Changes::SITE_WIDE_TYPES );
	}

	/**
	 * The posts that the query asks for by ID, in WordPress's order of precedence.
	 *
	 * @return int[]
	 */
	private static function ids( WP_Query $query ): array {
		// The page of posts has a page_id too, but lists posts.
		$id = $query->is_singular ? ( $query->get( 'page_id' ) ? $query->get( 'page_id' ) : $query->get( 'p' ) ) : 0;
		return array_filter( wp_parse_id_list( $id ? $id : $query->get( 'post__in' ) ) );
	}

	/**
	 * The term, author or date lists that hold every result, or null when there are none.
	 *
	 * @param WP_Query $query The query.
	 * @param string[] $types Its post types.
	 * @return string[]|null
	 */
	private static function lists( WP_Query $query, array $types ): ?array {
		if ( $query->is_singular ) {
			return array(); // Asked for by slug: Tag_Collector tags the post that is found, or the lack of one.
		}
		$terms = isset( $query->tax_query ) ? self::terms( $query->tax_query->queries ) : array();
		if ( $terms ) {
			return self::prefixed( 'list-term-', $terms );
		}
		$authors = $query->get( 'author__not_in' ) ? array() : $query->get( 'author__in' );
		$authors = array_filter( wp_parse_id_list( $query->get( 'author_name' ) ? $query->get( 'author' ) : $authors ) );
		$date    = self::date( $query );
		$lists   = $authors ? self::prefixed( 'author-', $authors ) : ( $date ? array( "date-$date" ) : array() );
		$tags    = array();
		foreach ( $types as $type ) {
			$tags = array_merge( $tags, self::prefixed( "list-$type-", $lists ) );
		}
		return $tags ? $tags : null;
	}

	/**
	 * Terms of which every result has at least one; empty if the clauses do not guarantee any.
	 *
	 * @param array<int|string, mixed> $clauses A sanitised tax query, or one clause of it.
	 * @return int[]
	 */
	private static function terms( array $clauses ): array {
		if ( isset( $clauses['terms'] ) ) {
			if ( ! in_array( strtoupper( $clauses['operator'] ), array( 'IN', 'AND' ), true ) ) {
				return array();
			}
			$field = in_array( $clauses['field'], array( 'slug', 'name', 'term_taxonomy_id' ), true ) ? $clauses['field'] : 'id';
			$found = array_map( static fn( $term ) => get_term_by( $field, $term, $clauses['taxonomy'] ), (array) $clauses['terms'] );
			// A missing term may be created later, and its ID cannot be known now.
			return in_array( false, $found, true ) ? array() : wp_list_pluck( $found, 'term_id' );
		}
		$each = array_map( array( self::class, 'terms' ), array_values( array_filter( $clauses, 'is_array' ) ) );
		if ( 'OR' === ( $clauses['relation'] ?? 'AND' ) ) {
			return in_array( array(), $each, true ) ? array() : array_merge( ...$each );
		}
		return array_values( array_filter( $each ) )[0] ?? array();
	}

	/** The year, month or day asked for, as YYYY, YYYYMM or YYYYMMDD; '' for none. */
	public static function date( WP_Query $query ): string {
		$date = (string) $query->get( 'm' );
		if ( ! $date && $query->get( 'year' ) ) {
			$date = sprintf( '%04d', $query->get( 'year' ) );
			if ( $query->get( 'monthnum' ) ) {
				$date .= sprintf( $query->get( 'day' ) ? '%02d%02d' : '%02d', $query->get( 'monthnum' ), $query->get( 'day' ) );
			}
		}
		return preg_match( '/^\d{4}(\d\d){0,2}/', $date, $match ) ? $match[0] : '';
	}

	/** Whether an edit to a post's text or fields, and not only a move, could bring it into the result. */
	private static function reads_content( WP_Query $query ): bool {
		return '' !== $query->get( 's' )
			|| '' !== $query->get( 'title' )
			|| ! empty( $query->meta_query->queries )
			|| false !== strpos( (string) wp_json_encode( $query->get( 'date_query' ) ), 'modified' )
			|| ! preg_match( self::EDIT_PROOF_ORDER, self::order( $query ) );
	}

	/** The fields that the query sorts by, separated by spaces. */
	private static function order( WP_Query $query ): string {
		$order = $query->get( 'orderby' );
		return is_array( $order ) ? implode( ' ', array_keys( $order ) ) : (string) $order;
	}

	/**
	 * Puts a prefix before each value.
	 *
	 * @param string            $prefix Such as 'post-'.
	 * @param array<int|string> $values IDs or names.
	 * @return string[]
	 */
	private static function prefixed( string $prefix, array $values ): array {
		return array_map( static fn( $value ): string => $prefix . $value, array_values( $values ) );
	}
}
