<?php
/**
 * Tells everyone who publishes when their changes are not reaching readers.
 *
 * @package Inlay
 */

namespace Inlay;

/** A screen that is loaded prints the notice. One that saves without loading again, as the block editor does, asks after each save. */
final class Delivery_Notice {
	private Outbox $outbox;
	private Cdn_Status $cdn;

	/** Takes the objects whose state it reports. */
	public function __construct( Outbox $outbox, Cdn_Status $cdn ) {
		$this->outbox = $outbox;
		$this->cdn    = $cdn;
	}

	/** Adds the hooks. */
	public function register(): void {
		$script  = new Admin_Script( 'delivery', array( $this, 'state' ) );
		$enqueue = static function () use ( $script ): void {
			if ( current_user_can( Admin_Script::CAPABILITY ) ) {
				$script->enqueue( 'jquery', 'wp-dom-ready', 'wp-escape-html' );
			}
		};
		add_action( 'admin_enqueue_scripts', $enqueue );
		add_action( 'customize_controls_enqueue_scripts', $enqueue );
		add_action( 'admin_notices', array( $this, 'print_notice' ) );
	}

	/** Prints the notice, except on the settings page, which has the same in its findings. */
	public function print_notice(): void {
		if ( ! current_user_can( Admin_Script::CAPABILITY ) || Settings_Page::SLUG === ( $GLOBALS['plugin_page'] ?? '' ) ) {
			return;
		}
		$notice = $this->state()['notice'];
		if ( '' !== $notice ) {
			printf( '<div class="notice notice-error inlay-waiting"><p>%s</p></div>', esc_html( $notice ) );
		}
	}

	/**
	 * The notice, or '', and whether to ask again. Purges with no error yet are still on their way.
	 *
	 * @return array{notice: string, waiting: bool}
	 */
	public function state(): array {
		$waiting = $this->outbox->waiting();
		if ( $waiting ) {
			$this->outbox->retry_soon(); // The request that stored it may have died before it could.
		}
		$has_failed = $waiting && '' !== $waiting->error;
		if ( ! $has_failed && ! ( $waiting && $waiting->has_purges() ) ) {
			return $this->cdn->state( wp_doing_ajax() );
		}
		return array(
			'notice'  => $has_failed ? self::describe( $waiting ) : '',
			'waiting' => true,
		);
	}

	/** What it means for readers that a batch has failed, and why it did. */
	public static function describe( Batch $failed ): string {
		return sprintf(
			/* translators: 1: a time, with its date unless that is today, 2: an error message */
			__( 'Readers may see old pages, even of what was taken down: Inlay has not accepted the changes made since %1$s. They are kept and will be sent again. %2$s', 'inlay' ),
			wp_date( ( wp_date( 'Ymd', $failed->since ) === wp_date( 'Ymd' ) ? '' : get_option( 'date_format' ) . ', ' ) . get_option( 'time_format' ), $failed->since ),
			$failed->error
		);
	}
}
