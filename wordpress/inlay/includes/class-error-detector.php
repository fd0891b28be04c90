<?php
/**
 * Detects errors in the page being rendered.
 *
 * @package Inlay
 */

namespace Inlay;

/** Detects the failures after which WordPress still sends a page that looks complete, and which must not be cached. */
final class Error_Detector {
	private const FATAL = E_ERROR | E_PARSE | E_CORE_ERROR | E_COMPILE_ERROR | E_USER_ERROR | E_RECOVERABLE_ERROR;

	private bool $died          = false;
	private bool $lost_database = false;

	/** Starts listening. */
	public function watch(): void {
		foreach ( array( '', '_ajax', '_json', '_jsonp', '_xml' ) as $kind ) {
			add_filter(
				"wp_die{$kind}_handler",
				function ( $handler ) {
					$this->died = true;
					return $handler;
				}
			);
		}
		// A later query may reconnect and hide a lost connection, so check before each one.
		add_filter(
			'query',
			function ( $sql ) {
				$this->check_connection();
				return $sql;
			}
		);
	}

	/** The reason for Inlay-Cache-Control, such as 'fatal-error', or null if there was no error. */
	public function cause(): ?string {
		$this->check_connection();
		if ( ( error_get_last()['type'] ?? 0 ) & self::FATAL ) {
			return 'fatal-error';
		}
		if ( $this->lost_database || ! empty( $GLOBALS['EZSQL_ERROR'] ) ) {
			return 'database-error';
		}
		return $this->died ? 'wp-die' : null;
	}

	/** Once the template has begun, wpdb answers a lost connection with empty results and records no error. */
	private function check_connection(): void {
		global $wpdb;
		$this->lost_database = $this->lost_database || ( ! empty( $wpdb->has_connected ) && empty( $wpdb->dbh ) );
	}
}
