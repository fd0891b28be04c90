<?php
/**
 * The headers that tell Inlay about the response being rendered.
 *
 * @package Inlay
 */

namespace Inlay;

/**
 * What a page shows, and whether it broke, is known only at its end, so the body is held back until then.
 * The response starts out as unstorable and stays so if its headers leave early, unless Flushed_Page takes it over.
 */
final class Response {
	private const UNFINISHED = 'Inlay-Cache-Control: no-store, reason=sent-early';

	/** A larger body, such as a download, streams through unstored. */
	private const MAX_HELD_BYTES = 4 * MB_IN_BYTES;

	private Tag_Collector $tags;
	private Error_Detector $errors;
	private Nonce_Tracker $nonces;
	private Early_Output $early;
	private Flushed_Page $flushed;
	private Region_Recorder $regions;
	private bool $released        = false;
	private bool $ending          = false;
	private bool $logged_in       = false;
	private bool $footer_rendered = false;
	private bool $is_outermost    = false;
	private ?int $wanted          = null;

	/** Creates the listeners. */
	public function __construct( Flushed_Page $flushed ) {
		$this->tags    = new Tag_Collector();
		$this->errors  = new Error_Detector();
		$this->nonces  = new Nonce_Tracker();
		$this->early   = new Early_Output();
		$this->flushed = $flushed;
		$this->regions = new Region_Recorder( $this->tags );
	}

	/** Whether a template is being rendered for a reader. Writes during a render are caches or counters, and purge nothing. */
	public static function is_rendering(): bool {
		return did_filter( 'template_include' ) && 'POST' !== ( $_SERVER['REQUEST_METHOD'] ?? '' );
	}

	/** Starts listening, if this is a request that Inlay could store. */
	public function watch(): void {
		if ( 'GET' !== ( $_SERVER['REQUEST_METHOD'] ?? '' ) || 'cli' === PHP_SAPI || is_admin() || wp_doing_cron() || headers_sent() ) {
			return;
		}
		$this->tags->watch();
		$this->errors->watch();
		$this->nonces->watch();
		$this->regions->watch();
		if ( isset( $_SERVER['HTTP_INLAY_REGIONS'] ) ) {
			add_filter( 'template_include', array( new Region_Hooks( $this->regions ), 'watch' ), PHP_INT_MAX );
		}
		header( self::UNFINISHED );
		$this->is_outermost = ! array_diff( ob_list_handlers(), array( 'default output handler', 'zlib output compression' ) );
		ob_start( array( $this, 'release' ), self::MAX_HELD_BYTES );
		// ob_flush() empties only the top buffer, so a second one absorbs a theme's call. An event stream needs its flushes.
		if ( false === stripos( $_SERVER['HTTP_ACCEPT'] ?? '', 'text/event-stream' ) ) {
			ob_start( null, self::MAX_HELD_BYTES );
		}
		add_action( 'shutdown', array( $this, 'finish_render' ), PHP_INT_MIN );
		add_action( 'shutdown', array( $this, 'report_lists' ) );
		foreach ( array( 'wp_footer', 'embed_footer' ) as $hook ) {
			add_action( $hook, array( $this, 'note_footer' ), PHP_INT_MAX );
		}
		// PHP keeps one such callback, and this one replaces any earlier plugin's, so it is set only where it is needed.
		if ( Flushed_Page::is_expected() ) {
			header_register_callback( array( $this, 'before_headers' ) );
		}
	}

	/** Records that the template reached the end of its footer. */
	public function note_footer(): void {
		$this->footer_rendered = self::is_rendering();
	}

	/** Called by PHP just before it sends the headers. Acts only when flush() sends them in the middle of a template. */
	public function before_headers(): void {
		$headers = self::headers();
		if ( $this->ending || $this->early->has_happened() || ! self::is_rendering() || ! self::is_page( $headers ) ) {
			return;
		}
		$this->logged_in = is_user_logged_in();
		if ( null === $this->refusal() && $this->flushed->can_withdraw() ) {
			$wanted = Cache_Control::wanted();
			$limit  = min( $this->nonces->limit( null ) ?? PHP_INT_MAX, Nonce_Tracker::limit_for( -1 ) );
			$this->flushed->offer( $wanted, $limit );
			$this->set_headers( Cache_Control::as_cap( Cache_Control::header( $wanted, $limit, $headers ) ), $headers, $this->tags->all() );
		}
	}

	/** Runs the site's filter here, because code inside an output handler may not buffer output. */
	public function finish_render(): void {
		if ( null === $this->errors->cause() && did_action( 'init' ) ) {
			$this->logged_in = is_user_logged_in();
			$this->wanted    = Cache_Control::wanted();
			if ( ( $this->released || headers_sent() ) && self::is_rendering() && null === $this->refusal() ) {
				$this->early->report();
				if ( ! $this->early->has_happened() ) {
					Flushed_Page::expect();
				}
			}
		}
		$this->regions->end_all();
		$this->flushed->settle( null === $this->refusal() ? $this->wanted : 0, $this->limit( null, $this->regions->page->shortest_renewal() ) );
		$this->ending = true;
	}

	/** Runs after the body has left, when it is known which lists did not become regions. */
	public function report_lists(): void {
		if ( isset( $_SERVER['HTTP_INLAY_REGIONS'] ) && $this->footer_rendered && is_single() && null === $this->refusal() ) {
			Page_Lists::report( $this->regions->page );
		}
	}

	/** The output handler: sets the headers, and passes the body on without the comments that marked its regions. */
	public function release( string $marked, int $phase ): string {
		$regions        = new Region_Header( $marked );
		$body           = $regions->body();
		$this->released = (bool) ( $phase & PHP_OUTPUT_HANDLER_FINAL );
		if ( ! $this->ending || ! $this->released ) {
			$this->early->note();
		} elseif ( ! headers_sent() ) {
			$headers = self::headers();
			if ( 200 !== http_response_code() ) {
				$this->tags->add( Tags::ADDRESSES );
			}
			if ( $body !== $marked ) {
				header_remove( 'Content-Length' );
			}
			if ( $this->lacks_markers( $body, $headers ) ) {
				header( 'Inlay-Blocks: 0' );
			}
			$this->regions->collect_tags();
			$regions->send( $this->regions->page );
			$left    = $phase & PHP_OUTPUT_HANDLER_CLEAN ? '' : $body;
			$control = fn( array $given, bool $for_group = true ): ?string => $this->control( $left, $given, $for_group );
			$this->set_headers( $control( $headers, false ), $headers, array_keys( $this->regions->page->tags ) );
			do_action( 'inlay_response_ended', $left, $headers, $control );
		}
		return $body;
	}

	/**
	 * Whether Inlay is sure to find no marker in the response, and so can pass it on unread.
	 *
	 * @param string                $body    What is left of the body.
	 * @param array<string, string> $headers From headers().
	 */
	private function lacks_markers( string $body, array $headers ): bool {
		$is_as_sent = $this->is_outermost && ! $this->early->has_happened() && ! isset( $headers['content-encoding'] );
		return isset( $_SERVER['HTTP_INLAY_READER'] ) && $is_as_sent && false === stripos( $body, '<live-block' );
	}

	/**
	 * The longest that the page may be kept, by its nonces and by Live blocks that Inlay cannot renew apart from it.
	 *
	 * @param string|null $body  Null when it cannot be searched for nonces.
	 * @param int|null    $every The seconds after which such a block is due.
	 */
	private function limit( ?string $body, ?int $every ): ?int {
		$limits = array_filter( array( $this->nonces->limit( $body ), $every ), 'is_int' );
		return $limits ? min( $limits ) : null;
	}

	/**
	 * The Inlay-Cache-Control value for a response that has ended.
	 *
	 * @param string                $body      What is left of the body.
	 * @param array<string, string> $headers   From headers().
	 * @param bool                  $for_group Whether it is for a group of members, so that being signed in is no obstacle.
	 */
	private function control( string $body, array $headers, bool $for_group ): ?string {
		$refusal = $this->refusal( $for_group );
		if ( null !== $refusal ) {
			return "no-store, reason=$refusal";
		}
		$text    = isset( $headers['content-encoding'] ) || $this->early->has_happened() ? null : $body;
		$control = Cache_Control::header( $this->wanted, $this->limit( $text, $this->regions->page->every ), $headers );
		if ( ! self::is_page( $headers ) ) {
			return $control;
		}
		// A minifier may drop </html>, and a template may have no footer hook. Either one shows that the page is complete.
		$is_complete = '' !== trim( $body ) && ( $this->footer_rendered || ( self::is_rendering() && false !== strripos( $text ?? '', '</html' ) ) );
		return $is_complete ? Cache_Control::vouch( $control, $headers ) : Cache_Control::as_cap( $control );
	}

	/**
	 * Replaces the provisional refusal, and adds the tags.
	 *
	 * @param string|null           $control Null keeps the Inlay-Cache-Control that other code set, if any.
	 * @param array<string, string> $headers From headers().
	 * @param string[]              $tags    The page's tags.
	 */
	private function set_headers( ?string $control, array $headers, array $tags ): void {
		$control = $control ?? $headers['inlay-cache-control'] ?? null;
		header_remove( 'Inlay-Cache-Control' );
		if ( null !== $control ) {
			header( "Inlay-Cache-Control: $control" );
		}
		if ( $tags ) {
			header( 'Surrogate-Key: ' . Tags::header( $tags ), false );
		}
	}

	/**
	 * Whether the response is a 200 with HTML, which is also PHP's default type.
	 *
	 * @param array<string, string> $headers From headers().
	 */
	private static function is_page( array $headers ): bool {
		return 200 === http_response_code() && false !== stripos( $headers['content-type'] ?? 'html', 'html' );
	}

	/** The reason why the response must not be stored, such as 'logged-in', or null. */
	private function refusal( bool $for_group = false ): ?string {
		if ( defined( 'DONOTCACHEPAGE' ) && DONOTCACHEPAGE ) {
			return 'donotcachepage';
		}
		return $this->logged_in && ! $for_group ? 'logged-in' : $this->errors->cause();
	}

	/**
	 * The headers that other code has set.
	 *
	 * @return array<string, string> By lower-case name, repeats joined.
	 */
	private static function headers(): array {
		$headers = array();
		foreach ( array_diff( headers_list(), array( self::UNFINISHED ) ) as $line ) {
			list( $name, $value ) = explode( ':', $line, 2 ) + array( '', '' );
			$name                 = strtolower( $name );
			$headers[ $name ]     = ( isset( $headers[ $name ] ) ? "$headers[$name], " : '' ) . trim( $value );
		}
		return $headers;
	}
}
