<?php
/**
 * Loads the script that counts views of prefetched pages.
 *
 * @package Inlay
 */

namespace Inlay;

/** WordPress has browsers prefetch links. Inlay cannot tell from a prefetch whether the page was shown, so the page reports it. */
final class View_Script {
	private Client_Info $client_info;

	/** Inlay serves the script, so it is added only to requests that came through Inlay. */
	public function __construct( Client_Info $client_info ) {
		$this->client_info = $client_info;
	}

	/** Adds the hook. */
	public function register(): void {
		add_action( 'wp_head', array( $this, 'print_tag' ) );
	}

	/** Prints the tag on pages that may be stories. */
	public function print_tag(): void {
		if ( $this->client_info->is_present() && is_singular() ) {
			wp_print_script_tag(
				array(
					'src'   => '/_inlay/view.js',
					'async' => true,
				)
			);
		}
	}
}
