<?php
/**
 * Pages that left before their end, and so could not be stored.
 *
 * @package Inlay
 */

namespace Inlay;

/** Inlay sees only that such a page refuses to be stored, so the cause is kept here for Site Health. */
final class Early_Output {
	private const LAST = 'inlay_sent_early';

	/** Where this request let its body go: null until it does, '' if that is unknown. */
	private ?string $place = null;

	/** Called from the output handler: remembers the code that set it off. */
	public function note(): void {
		if ( null !== $this->place ) {
			return;
		}
		$frames      = array_filter(
			debug_backtrace( DEBUG_BACKTRACE_IGNORE_ARGS ), // phpcs:ignore WordPress.PHP.DevelopmentFunctions -- PHP tells a handler nothing of its caller.
			static fn( array $frame ): bool => isset( $frame['file'] ) && 0 !== strpos( $frame['file'], __DIR__ ) && 0 !== strpos( $frame['file'], ABSPATH . WPINC )
		);
		$frame       = reset( $frames );
		$this->place = $frame ? str_replace( ABSPATH, '', $frame['file'] ) . ":$frame[line]" : '';
	}

	/** Whether some of the body has already passed the handler. */
	public function has_happened(): bool {
		return null !== $this->place;
	}

	/** Keeps the cause for ten minutes, which is also how often this writes. */
	public function report(): void {
		if ( false === get_transient( self::LAST ) ) {
			$path = substr( explode( '?', esc_url_raw( wp_unslash( $_SERVER['REQUEST_URI'] ?? '/' ) ) )[0], 0, 200 );
			set_transient( self::LAST, array( $path, (string) $this->place ), 10 * MINUTE_IN_SECONDS );
		}
	}

	/** A sentence about the last such page, or null when there has been none of late. */
	public static function finding(): ?string {
		$last = get_transient( self::LAST );
		if ( ! is_array( $last ) ) {
			return null;
		}
		list( $path, $place ) = $last;
		if ( '' === $place ) {
			/* translators: %s: a URL's path */
			return sprintf( __( 'The theme or a plugin calls flush() on %s. Inlay stores such a page, but purges it after every change on the site. Remove that call: behind Inlay it speeds nothing up.', 'inlay' ), $path );
		}
		/* translators: 1: a URL's path, 2: a file and a line number */
		return sprintf( __( 'Inlay could not store %1$s in the last ten minutes, because the page was sent before it was finished. At %2$s, the output buffers were ended or the page passed 4 MB.', 'inlay' ), $path, $place );
	}
}
