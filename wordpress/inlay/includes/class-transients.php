<?php
/**
 * Notes whether this request has written a transient.
 *
 * @package Inlay
 */

namespace Inlay;

/** Plugins keep a table's rows in a transient, from which pages then get them with no query to see. */
final class Transients {
	private static bool $were_written = false;

	/** Starts listening. A second call adds nothing. */
	public static function watch(): void {
		foreach ( array( 'added_option', 'updated_option', 'deleted_option' ) as $hook ) {
			add_action( $hook, array( self::class, 'note' ) );
		}
	}

	/**
	 * Notes one write.
	 *
	 * @param mixed $name The option's name.
	 */
	public static function note( $name ): void {
		self::$were_written = self::$were_written || preg_match( '/^_transient_(?!timeout_|inlay_|doing_cron)/', (string) $name );
	}

	/** Whether one was stored or deleted, other than this plugin's own and WP-Cron's lock. */
	public static function were_written(): bool {
		return self::$were_written;
	}
}
