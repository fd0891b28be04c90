<?php
/**
 * The tags of options and of other plugins' tables.
 *
 * @package Inlay
 */

namespace Inlay;

/** Readers and writers of such data both get its tags here, so they agree on what is left out. */
final class Data_Tags {
	/**
	 * Caches, this plugin's own state, the queues of WP-Cron and of the Action Scheduler library that many plugins bundle,
	 * and core's options that narrower tags cover.
	 */
	private const UNTRACKED = '/^(_site)?_transient_|^inlay_|^cron$|action_?scheduler|^(sticky_posts|category_children)$/i';

	/**
	 * The tag of an option or table, or null if a change to it purges nothing.
	 *
	 * @param string $kind 'option' or 'table'.
	 * @param string $name Its name; a table's with the prefix.
	 */
	public static function of( string $kind, string $name ): ?string {
		return preg_match( self::UNTRACKED, $name ) ? null : Tags::named( $kind, $name );
	}

	/** Expires the pages of the current site that read any of these options and tables. */
	public static function expire( Batch $batch, string ...$tags ): void {
		/**
		 * Filters whether a change by staff to an option or table expires the pages that read it.
		 *
		 * @param bool   $purges False for data that pages read and never show.
		 * @param string $tag    Such as 'option-banner' or 'table-wp_scores'.
		 */
		$tags = array_filter( $tags, static fn( string $tag ): bool => (bool) apply_filters( 'inlay_data_purges', true, $tag ) );
		if ( $tags ) {
			// Any page may have got a table's rows from a persistent object cache, or from a transient that is renewed with them.
			$is_cached = wp_using_ext_object_cache() || Transients::were_written();
			$is_common = ( $is_cached && preg_grep( '/^table-/', $tags ) ) || Common_Data::has_any( ...$tags );
			$batch->expire->tags( ...$tags, ...( $is_common ? array( Tags::COMMON ) : array() ) );
		}
	}
}
