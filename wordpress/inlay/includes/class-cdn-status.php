<?php
/**
 * Whether purges reach the CDN in front of Inlay.
 *
 * @package Inlay
 */

namespace Inlay;

/** Inlay forwards purges by itself, and reports on each CDN in its answer to /check. */
final class Cdn_Status {
	public const TRANSIENT = 'inlay_cdn';

	/** A purge may wait this long for the CDN's rate limit before editors are told. */
	private const PATIENCE_MILLIS = 5000;

	/** How long a report is reused, so that screens do not each wait for Inlay. */
	private const SECONDS_WITH_CDN    = 10;
	private const SECONDS_WITHOUT_CDN = 5 * MINUTE_IN_SECONDS;

	private Admin_Client $client;

	/** Takes the client by which it asks. */
	public function __construct( Admin_Client $client ) {
		$this->client = $client;
	}

	/**
	 * The notice, or '', and whether a purge is still on its way.
	 *
	 * @param bool $after_save Whether an earlier report on a CDN is too old.
	 * @return array{notice: string, waiting: bool}
	 */
	public function state( bool $after_save ): array {
		$reports = get_transient( self::TRANSIENT );
		if ( ! is_array( $reports ) || ( $reports && $after_save ) ) {
			$reports = self::remember( $this->client->call( '/check' ) );
		}
		return array(
			'notice'  => implode( ' ', array_filter( array_map( array( self::class, 'problem' ), $reports ) ) ),
			'waiting' => (bool) array_filter( array_column( $reports, 'lagMillis' ) ),
		);
	}

	/**
	 * Site Health's findings: each one's status, by its sentence.
	 *
	 * @param array<string, mixed> $check Inlay's answer.
	 * @return array<string, string>
	 */
	public static function findings( array $check ): array {
		$findings = array();
		foreach ( self::remember( $check ) as $report ) {
			$problem = self::problem( $report );
			if ( '' !== $problem ) {
				$findings[ $problem ] = Health_Check::BROKEN;
			} else {
				/* translators: 1: a CDN's name, 2: a number of seconds */
				$findings[ sprintf( __( '%1$s takes Inlay\'s purges. The last one waited %2$s s.', 'inlay' ), $report['name'], number_format_i18n( $report['lastLagMillis'] / 1000, 1 ) ) ] = Health_Check::GOOD;
			}
		}
		return $findings ? $findings + self::try_front_page() : array();
	}

	/**
	 * Asks for the front page as a reader, which the CDN then stores, and again with a session's cookies.
	 *
	 * @return array<string, string>
	 */
	private static function try_front_page(): array {
		$refusal = implode( ' ', (array) wp_remote_retrieve_header( wp_remote_get( home_url( '/' ), array( 'timeout' => 5 ) ), 'inlay-cdn-bypass' ) );
		if ( '' !== $refusal ) {
			/* translators: %s: a reason, such as "vary user-agent" */
			return array( sprintf( __( 'The CDN may not store the front page (%s), so each request for it reaches Inlay.', 'inlay' ), $refusal ) => Health_Check::WARNING );
		}
		$signed_in = wp_remote_get(
			home_url( '/' ),
			array(
				'timeout' => 5,
				'headers' => array( 'Cookie' => LOGGED_IN_COOKIE . '=none; wp-postpass_' . COOKIEHASH . '=none' ),
			)
		);
		return preg_match( '/\binlay;[^,]*\b(hit|stored)\b/', implode( ', ', (array) wp_remote_retrieve_header( $signed_in, 'cache-status' ) ) )
			? array( __( 'The CDN gives signed-in readers the page for everyone. Have it bypass its cache for session cookies, as Inlay\'s manual shows.', 'inlay' ) => Health_Check::BROKEN )
			: array();
	}

	/**
	 * Keeps the reports in an answer, and returns them.
	 *
	 * @param array<string, mixed>|\WP_Error $check Inlay's answer.
	 * @return array<int, array<string, mixed>>
	 */
	private static function remember( $check ): array {
		$reports = is_array( $check ) ? (array) ( $check['cdn'] ?? array() ) : array();
		$seconds = $reports ? self::SECONDS_WITH_CDN : self::SECONDS_WITHOUT_CDN;
		set_transient( self::TRANSIENT, $reports, is_array( $check ) ? $seconds : MINUTE_IN_SECONDS );
		return $reports;
	}

	/**
	 * What it means for readers that a CDN is behind, or '' if it is not.
	 *
	 * @param array<string, mixed> $report On one CDN.
	 */
	private static function problem( array $report ): string {
		if ( $report['lagMillis'] < ( '' === $report['error'] ? self::PATIENCE_MILLIS : 1 ) ) {
			return '';
		}
		return sprintf(
			/* translators: 1: a CDN's name, 2: a time such as "5 mins", 3: the cause */
			__( 'Readers may see old pages, even of what was taken down: purges have waited %2$s for %1$s (%3$s). Inlay keeps them and will send them again.', 'inlay' ),
			$report['name'],
			human_time_diff( 0, 1 + intdiv( (int) $report['lagMillis'], 1000 ) ),
			'' === $report['error'] ? __( 'its rate limit', 'inlay' ) : $report['error']
		);
	}
}
