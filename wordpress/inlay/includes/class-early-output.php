<?php
/**
 * Records pages whose headers were sent before they finished rendering.
 *
 * @package Inlay
 */

namespace Inlay;

/** Only PHP knows which code sent the output, so the cause is kept in a transient for Site Health. */
final class Early_Output {
	private const LAST = 'inlay_sent_early';

	/** The file and line that released the body: null until that happens, '' if they are unknown. */
	private ?string $place = null;

	/** Called from the output handler: records the code that caused the call. */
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

	/** A sentence about the last such page, or null if there was none in the last ten minutes. */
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
