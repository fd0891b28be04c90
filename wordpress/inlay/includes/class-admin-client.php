<?php
/**
 * Calls to Inlay's admin port.
 *
 * @package Inlay
 */

namespace Inlay;

use WP_Error;

/** A failure's error data is the HTTP status, or 0 when there was no answer. */
final class Admin_Client {
	/** An editor's save waits this long for an Inlay that hangs. */
	private const TIMEOUT_SECONDS = 3;

	private Settings $settings;

	/** Reads the settings at each call, so that saving new ones takes effect at once. */
	public function __construct( Settings $settings ) {
		$this->settings = $settings;
	}

	/**
	 * Sends a POST, or a GET when there is no body.
	 *
	 * @param string                    $path Such as '/purge'.
	 * @param array<string, mixed>|null $body Sent as JSON.
	 * @return array<string, mixed>|WP_Error The JSON of a successful answer.
	 */
	public function call( string $path, ?array $body = null ) {
		$token = $this->settings->token();
		if ( '' === $token ) {
			return new WP_Error( 'inlay', __( 'No token is set. Enter it under Settings, Inlay, or define INLAY_TOKEN in wp-config.php.', 'inlay' ), 0 );
		}
		$url      = $this->settings->admin_url() . $path;
		$response = wp_remote_request(
			$url,
			array(
				'method'      => null === $body ? 'GET' : 'POST',
				'body'        => null === $body ? null : wp_json_encode( $body, JSON_UNESCAPED_SLASHES | JSON_UNESCAPED_UNICODE ),
				'timeout'     => self::TIMEOUT_SECONDS,
				'redirection' => 0,
				'headers'     => array(
					'Authorization' => "Bearer $token",
					'Content-Type'  => 'application/json',
					'Expect'        => '',
				),
			)
		);
		if ( is_wp_error( $response ) ) {
			/* translators: 1: URL, 2: error message */
			return new WP_Error( 'inlay', sprintf( __( '%1$s did not answer: %2$s', 'inlay' ), $url, $response->get_error_message() ), 0 );
		}
		$status = (int) wp_remote_retrieve_response_code( $response );
		$json   = json_decode( wp_remote_retrieve_body( $response ), true );
		// WordPress answers any POST with 200, so a URL that points at the site must not pass for success.
		if ( 204 === $status || ( 200 === $status && is_array( $json ) ) ) {
			return (array) $json;
		}
		$cause = is_string( $json['error'] ?? null ) ? $json['error'] : __( 'Is this the admin port?', 'inlay' );
		/* translators: 1: URL, 2: HTTP status, 3: error message */
		return new WP_Error( 'inlay', sprintf( __( '%1$s answered %2$d: %3$s', 'inlay' ), $url, $status, $cause ), $status );
	}
}
