<?php
/**
 * The tags that pages carry and purges name.
 *
 * @package Inlay
 */

namespace Inlay;

/**
 * A tag's family is the word before its first hyphen or "@". A page with too many tags carries
 * "any-FAMILY" in place of a whole family, and every purge names that wide tag too.
 */
final class Tags {
	/** On 404s and redirects, which any new or changed URL may make wrong. */
	public const ADDRESSES = 'addresses';

	/** On lists of comments, and of users, that are not limited to one post. */
	public const COMMENTS = 'comments';
	public const USERS    = 'users';

	/** On lists of posts by ID, which is how themes list the sticky ones. */
	public const STICKY = 'sticky';

	/** On pages whose other tags are not all known. Every purge of tags names it. */
	public const ANY_CHANGE = 'any-change';

	/** On every page of a site in a network. */
	public const SITE = 'site';

	/** On every page, in place of the options and tables that Common_Data lists. */
	public const COMMON = 'common';

	/** An nginx in front of PHP refuses a response whose headers pass 4 KB in all. */
	private const MAX_HEADER_BYTES = 2800;

	/** The tag for a name given to inlay_depends_on(). */
	public static function own( string $subject ): string {
		return self::named( 'own', $subject );
	}

	/** The tag for any name in a family. A name that is unsafe in a header is hashed. */
	public static function named( string $family, string $name ): string {
		return "$family-" . ( preg_match( '/^[\w.:-]{1,64}$/D', $name ) ? $name : md5( $name ) );
	}

	/** Whether other sites' pages carry this tag too. Users belong to the whole network. */
	public static function is_shared( string $tag ): bool {
		return is_multisite() && preg_match( '/^(user|member)-/', $tag );
	}

	/** Keeps the sites of a network apart, since their IDs overlap. A wide tag stands for its family on every site. */
	public static function scoped( string $tag ): string {
		return is_multisite() && ! self::is_shared( $tag ) && 0 !== strpos( $tag, 'any-' ) ? $tag . '@' . get_current_blog_id() : $tag;
	}

	/** The wide tag that can stand for this one; a tag with no family stands for itself. */
	public static function wide( string $tag ): string {
		$family = substr( $tag, 0, strcspn( $tag, '-@' ) );
		return $family === $tag ? $tag : "any-$family";
	}

	/**
	 * A Surrogate-Key value, widening the longest families until it fits.
	 *
	 * @param string[] $tags Without repeats.
	 */
	public static function header( array $tags ): string {
		$families = array();
		foreach ( $tags as $tag ) {
			$families[ self::wide( $tag ) ][] = $tag;
		}
		$parts = array_map( static fn( array $family ): string => implode( ' ', $family ), $families );
		uasort( $parts, static fn( string $a, string $b ): int => strlen( $b ) <=> strlen( $a ) );
		foreach ( array_keys( $parts ) as $wide ) {
			if ( strlen( implode( ' ', $parts ) ) > self::MAX_HEADER_BYTES ) {
				$parts[ $wide ] = $wide;
			}
		}
		return implode( ' ', $parts );
	}
}
