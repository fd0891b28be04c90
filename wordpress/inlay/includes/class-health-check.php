<?php
/**
 * Checks the connection between WordPress and Inlay.
 *
 * @package Inlay
 */

namespace Inlay;

/** One set of findings serves Site Health, the settings page and WP-CLI. */
final class Health_Check {
	public const GOOD    = 'good';
	public const WARNING = 'recommended';
	public const BROKEN  = 'critical';

	private Admin_Client $client;
	private Outbox $outbox;
	private Client_Info $client_info;

	/** Takes the objects whose state it reports. */
	public function __construct( Admin_Client $client, Outbox $outbox, Client_Info $client_info ) {
		$this->client      = $client;
		$this->outbox      = $outbox;
		$this->client_info = $client_info;
	}

	/** Adds the Site Health test. */
	public function register(): void {
		add_filter(
			'site_status_tests',
			function ( $tests ) {
				$tests['direct']['inlay'] = array(
					'label' => __( 'Inlay', 'inlay' ),
					'test'  => array( $this, 'test' ),
				);
				return $tests;
			}
		);
	}

	/**
	 * The result for Site Health.
	 *
	 * @return array<string, mixed>
	 */
	public function test(): array {
		$findings = $this->findings();
		$labels   = array(
			self::BROKEN   => __( 'Inlay is not working with this site', 'inlay' ),
			self::WARNING => __( 'Inlay needs attention', 'inlay' ),
			self::GOOD     => __( 'Inlay is working', 'inlay' ),
		);
		$status   = current( array_intersect( array_keys( $labels ), $findings ) );
		return array(
			'test'        => 'inlay',
			'status'      => $status,
			'label'       => $labels[ $status ],
			'badge'       => array(
				'label' => __( 'Performance', 'inlay' ),
				'color' => 'blue',
			),
			'description' => '<p>' . implode( '</p><p>', array_map( 'esc_html', array_keys( $findings ) ) ) . '</p>',
			'actions'     => '',
		);
	}

	/**
	 * Each finding's status, by its sentence.
	 *
	 * @return array<string, string>
	 */
	public function findings(): array {
		$local = array_fill_keys( array_filter( array( Early_Output::finding(), Page_Lists::finding(), Cache_Constant::finding() ) ), self::WARNING );
		$check = $this->client->call( '/check' );
		if ( is_wp_error( $check ) ) {
			// Waiting changes and an unsigned request follow from this, and would only say it again.
			return array( $check->get_error_message() => self::BROKEN ) + $local;
		}
		/* translators: %s: a version number */
		$findings = array( sprintf( __( 'Inlay %s answers on its admin port and accepts the token.', 'inlay' ), $check['version'] ?? '' ) => self::GOOD );
		foreach ( array_diff( array_keys( Live_Blocks::fragments() ), array_column( $check['blocks'] ?? array(), 'name' ) ) as $name ) {
			/* translators: %s: a fragment's name */
			$findings[ sprintf( __( 'The fragment "%s" is not under "blocks" in Inlay\'s settings, so pages show only its fallback.', 'inlay' ), $name ) ] = self::WARNING;
		}
		$findings += array_fill_keys( Members::findings( $check['unshared'] ?? array() ), self::WARNING );
		$waiting   = $this->outbox->waiting();
		if ( $waiting && '' !== $waiting->error ) {
			$findings[ Delivery_Notice::describe( $waiting ) ] = self::BROKEN;
		} elseif ( $waiting ) {
			/* translators: %d: a number of stories */
			$findings[ sprintf( __( 'Stories waiting to be sent to Inlay: %d.', 'inlay' ), count( $waiting->stories() ) ) ] = self::GOOD;
		}
		return $findings + $local + $this->route() + Cdn_Status::findings( $check );
	}

	/**
	 * Whether readers reach the site through Inlay, and get stored pages.
	 *
	 * @return array<string, string>
	 */
	private function route(): array {
		if ( $this->client_info->is_present() && ! $this->client_info->is_verified() ) {
			return array( __( 'This request came through an Inlay that has a different token, so readers\' addresses are not restored.', 'inlay' ) => self::BROKEN );
		}
		$front  = wp_remote_get( home_url( '/' ), array( 'timeout' => 5 ) );
		$status = implode( ', ', (array) wp_remote_retrieve_header( $front, 'cache-status' ) );
		if ( preg_match( '/\binlay;[^,]*\b(hit|stored|collapsed)\b/', $status ) ) {
			return array( __( 'Inlay serves the front page from its cache.', 'inlay' ) => self::GOOD );
		}
		if ( preg_match( '/\binlay;[^,]*/', $status, $ours ) ) {
			/* translators: %s: a Cache-Status header */
			return array( sprintf( __( 'Inlay does not store the front page (%s). Run "inlay explain" on its URL to see why.', 'inlay' ), $ours[0] ) => self::WARNING );
		}
		// Many hosts send a site's requests for itself straight to PHP, or block them.
		return $this->client_info->is_verified()
			? array( __( 'This request came through Inlay.', 'inlay' ) => self::GOOD )
			: array( __( 'Neither this request nor one for the front page came through Inlay. Does the site\'s address lead to it?', 'inlay' ) => self::WARNING );
	}
}
