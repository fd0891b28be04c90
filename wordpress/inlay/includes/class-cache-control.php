<?php
/**
 * Builds the Inlay-Cache-Control header.
 *
 * @package Inlay
 */

namespace Inlay;

/** Inlay-Cache-Control overrides every other caching header, so it never gives a lifetime to a response that PHP code marked uncacheable. */
final class Cache_Control {
	private const MISSING  = 10;
	private const SLOT     = 10 * MINUTE_IN_SECONDS;
	private const FINISHED = 3 * DAY_IN_SECONDS;

	/** Stands in for a lifetime when other code forbids storing the response. */
	private const REFUSED = -1;

	/** The headers, besides Cache-Control, in which other code may instruct a cache. */
	private const CACHE_HEADERS = array( 'inlay-cache-control', 'cdn-cache-control', 'surrogate-control', 'x-accel-expires', 'x-litespeed-cache-control' );

	/** The lifetime that suits this kind of page, or null to leave it to Inlay's `pages.ttl`. */
	public static function wanted(): ?int {
		global $wp, $wp_the_query;
		$seconds = null;
		if ( 404 === http_response_code() ) {
			return self::MISSING;
		}
		if ( 200 !== http_response_code() ) {
			return null;
		}
		if ( defined( 'REST_REQUEST' ) ) {
			// Only core's routes are known to show nothing but what the tags cover.
			$seconds = 0 === strpos( $wp->query_vars['rest_route'] ?? '', '/wp/v2/' ) ? self::SLOT : null;
		} elseif ( isset( $wp_the_query ) && $wp_the_query->is_date() ) {
			$date    = Query_Tags::date( $wp_the_query );
			$is_past = '' !== $date && $date < substr( current_time( 'Ymd' ), 0, strlen( $date ) );
			$seconds = $is_past ? self::FINISHED : self::SLOT;
		}

		/**
		 * Filters how long Inlay keeps this page.
		 *
		 * @param int|null $seconds 0 for not at all; null for Inlay's `pages.ttl`.
		 */
		$seconds = apply_filters( 'inlay_page_lifetime', $seconds );
		return is_numeric( $seconds ) ? max( 0, (int) $seconds ) : null;
	}

	/**
	 * The Inlay-Cache-Control value, or null if Inlay should follow the response's other headers.
	 *
	 * @param int|null              $wanted  From wanted().
	 * @param int|null              $limit   From Nonce_Tracker::limit().
	 * @param array<string, string> $headers What WordPress and other plugins set, by lower-case name.
	 */
	public static function header( ?int $wanted, ?int $limit, array $headers ): ?string {
		$stated  = self::stated( $headers );
		$seconds = self::is_plain_404( $headers ) ? $wanted : $stated ?? $wanted;
		if ( preg_match( '/\bat-most=(\d+)/i', $headers['inlay-cache-control'] ?? '', $cap ) ) {
			$limit = min( $limit ?? PHP_INT_MAX, (int) $cap[1] );
		}
		if ( 0 === $wanted || self::REFUSED === $seconds ) {
			return 'no-store';
		}
		// A max-age of 0 may be meant for browsers only. Inlay obeys it unless one of its own rules overrides it.
		$seconds = 0 === $seconds ? null : $seconds;
		if ( null !== $limit ) {
			if ( null === $seconds ) {
				return "at-most=$limit" . ( $limit < Nonce_Tracker::USUAL_LIMIT ? ', stale-if-error=0' : '' );
			}
			$seconds = min( $seconds, $limit );
			if ( $limit < Nonce_Tracker::USUAL_LIMIT ) {
				return "max-age=$seconds, stale-if-error=" . ( $limit - $seconds );
			}
		}
		return null === $seconds || $seconds === $stated ? null : "max-age=$seconds";
	}

	/**
	 * Adds "complete" for a complete page. Inlay then needs no closing </html>, and ignores a max-age=0 that the
	 * web server adds for browsers. A page for which PHP code has set caching headers is left to those.
	 *
	 * @param string|null           $control From header().
	 * @param array<string, string> $headers By lower-case name.
	 */
	public static function vouch( ?string $control, array $headers ): ?string {
		$instructed = array_intersect( array_keys( $headers ), array( 'expires', 'pragma', ...self::CACHE_HEADERS ) )
			|| 'public' !== strtolower( $headers['cache-control'] ?? 'public' );
		if ( $instructed || ( null !== $control && 0 !== strpos( $control, 'at-most=' ) ) ) {
			return $control;
		}
		return null === $control ? 'complete' : "complete, $control";
	}

	/**
	 * Turns a lifetime into a cap, for a page that may be incomplete. Inlay takes a lifetime to mean that it is complete.
	 *
	 * @param string|null $control From header().
	 */
	public static function as_cap( ?string $control ): ?string {
		return null === $control ? null : preg_replace( '/^max-age=/', 'at-most=', $control );
	}

	/**
	 * Whether this 404 has only core's no-cache headers. Core sends those on every 404, so they can be overridden; a plugin's cannot.
	 *
	 * @param array<string, string> $headers By lower-case name.
	 */
	private static function is_plain_404( array $headers ): bool {
		return 404 === http_response_code()
			&& ! array_intersect( array_keys( $headers ), self::CACHE_HEADERS )
			&& in_array( $headers['cache-control'] ?? '', array( '', wp_get_nocache_headers()['Cache-Control'] ?? '' ), true );
	}

	/**
	 * The lifetime that other code gave the response: REFUSED for a refusal, null for none.
	 *
	 * @param array<string, string> $headers By lower-case name.
	 */
	private static function stated( array $headers ): ?int {
		// Inlay's own field overrides the others only when it says whether to store, and not when it only sets limits.
		$alone  = preg_match( '/\b(max-?age|s-maxage|no-store|no-cache|private|public)\b/i', $headers['inlay-cache-control'] ?? '' );
		$names  = $alone ? array( 'inlay-cache-control' ) : array( 'cdn-cache-control', 'surrogate-control', 'cache-control' );
		$values = array_map( static fn( string $name ): string => $headers[ $name ] ?? '', array_combine( $names, $names ) );
		if ( preg_grep( '/\b(no-store|private)\b/i', $values ) || ( ! $alone && self::refuses_server_caches( $headers ) ) ) {
			return self::REFUSED;
		}
		foreach ( $values as $name => $value ) {
			if ( false !== stripos( $value, 'no-cache' ) ) {
				return self::REFUSED;
			}
			if ( preg_match( '/\b(s-maxage)="?(\d+)/i', $value, $age ) || preg_match( '/\b(max-age)="?(\d+)/i', $value, $age ) ) {
				$for_browsers = 'cache-control' === $name && 'max-age' === strtolower( $age[1] );
				return (int) $age[2] > 0 || $for_browsers ? (int) $age[2] : self::REFUSED;
			}
		}
		if ( isset( $headers['expires'] ) ) {
			$seconds = (int) strtotime( $headers['expires'] ) - time();
			return $seconds > 0 ? $seconds : self::REFUSED;
		}
		return false !== stripos( $headers['pragma'] ?? '', 'no-cache' ) ? self::REFUSED : null;
	}

	/**
	 * Whether other code has told nginx's or LiteSpeed's page cache not to store the response.
	 *
	 * @param array<string, string> $headers By lower-case name.
	 */
	private static function refuses_server_caches( array $headers ): bool {
		return '0' === ( $headers['x-accel-expires'] ?? '' ) || preg_match( '/\b(no-cache|no-store|private)\b/i', $headers['x-litespeed-cache-control'] ?? '' );
	}
}
