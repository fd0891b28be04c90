<?php
/**
 * The purges and story updates that have not yet been sent to Inlay.
 *
 * @package Inlay
 */

namespace Inlay;

/** Stories are held by ID and read when they are sent, so a late retry never brings back an old version. */
final class Batch {
	private const FORMAT = 1;

	/** Inlay takes 10,000 targets in a call, wide tags included. More than this becomes "everything". */
	private const MAX_TARGETS = 9900;

	/** When the oldest change in it was made. */
	public int $since;

	/** Why the last attempt failed, or ''. */
	public string $error = '';

	/** Covers all of this site's pages, so that only shared tags are kept beside it. */
	private bool $everything = false;

	/** Covers the other sites of a network too. */
	private bool $network = false;

	/** @var array<string, true> */
	private array $tags = array();

	/** @var array<string, true> */
	private array $urls = array();

	/** @var array<int, true> The most urgent first. */
	private array $stories = array();

	/** An empty batch. */
	public function __construct() {
		$this->since = time();
	}

	/** Reads a stored batch. An unreadable one could have named any page, so it becomes a purge of everything. */
	public static function decode( string $json ): self {
		$stored = json_decode( $json, true );
		$batch  = new self();
		if ( self::FORMAT !== ( $stored['format'] ?? null ) ) {
			$batch->purge_network();
			return $batch;
		}
		$batch->since      = $stored['since'];
		$batch->error      = $stored['error'];
		$batch->everything = $stored['everything'];
		$batch->network    = $stored['network'] ?? false;
		$batch->purge_tags( ...$stored['tags'] );
		$batch->purge_urls( ...$stored['urls'] );
		$batch->update_stories( ...$stored['stories'] );
		return $batch;
	}

	/** The stored form. */
	public function encode(): string {
		return (string) wp_json_encode(
			array(
				'format'     => self::FORMAT,
				'since'      => $this->since,
				'error'      => $this->error,
				'everything' => $this->everything,
				'network'    => $this->network,
				'tags'       => array_keys( $this->tags ),
				'urls'       => array_keys( $this->urls ),
				'stories'    => $this->stories(),
			)
		);
	}

	/** Purges the pages that carry any of these tags. */
	public function purge_tags( string ...$tags ): void {
		foreach ( $this->everything ? array_filter( $tags, array( Tags::class, 'is_shared' ) ) : $tags as $tag ) {
			$this->tags[ $tag ] = true;
		}
		$this->bound();
	}

	/** Purges these absolute URLs. */
	public function purge_urls( string ...$urls ): void {
		foreach ( $this->everything ? array() : $urls as $url ) {
			$this->urls[ $url ] = true;
		}
		$this->bound();
	}

	/** Purges the whole site. */
	public function purge_everything(): void {
		if ( ! $this->everything ) {
			$this->everything = true;
			$this->tags       = array_filter( $this->tags, array( Tags::class, 'is_shared' ), ARRAY_FILTER_USE_KEY );
			$this->urls       = array();
		}
	}

	/** Purges every site of a network, or the whole of a lone site. */
	public function purge_network(): void {
		$this->purged();
		$this->everything = true;
		$this->network    = true;
	}

	/** Brings these posts' entries in the story catalogue up to date. */
	public function update_stories( int ...$ids ): void {
		foreach ( $ids as $id ) {
			$this->stories[ $id ] = true;
		}
	}

	/** Adds an older batch's purges and stories to this one. */
	public function merge( self $older ): void {
		$this->since    = min( $this->since, $older->since );
		$this->error    = '' === $this->error ? $older->error : $this->error;
		$this->network  = $this->network || $older->network;
		$this->stories += $older->stories;
		if ( $older->everything ) {
			$this->purge_everything();
		}
		$this->purge_tags( ...array_keys( $older->tags ) );
		$this->purge_urls( ...array_keys( $older->urls ) );
	}

	/**
	 * The body for POST /purge, or null when there is nothing to purge.
	 *
	 * @return array<string, mixed>|null
	 */
	public function purge(): ?array {
		if ( $this->network || ( $this->everything && ! is_multisite() ) ) {
			return array( 'all' => true );
		}
		$tags = array_map( array( Tags::class, 'scoped' ), array_keys( $this->tags ) );
		$tags = array_values( array_unique( array_merge( $tags, array_map( array( Tags::class, 'wide' ), $tags ) ) ) );
		$tags = $tags ? array( ...$tags, Tags::ANY_CHANGE ) : array();
		if ( $this->everything ) {
			return array(
				'tags'     => array( Tags::scoped( Tags::SITE ), ...$tags ),
				'prefixes' => array( home_url( '/' ) ),
			);
		}
		$urls = array_keys( $this->urls );
		return $tags || $urls ? compact( 'tags', 'urls' ) : null;
	}

	/**
	 * The stories to update.
	 *
	 * @return int[]
	 */
	public function stories(): array {
		return array_keys( $this->stories );
	}

	/** Records that Inlay accepted the purge. */
	public function purged(): void {
		$this->everything = false;
		$this->network    = false;
		$this->tags       = array();
		$this->urls       = array();
	}

	/** Records that Inlay accepted these stories. */
	public function updated( int ...$ids ): void {
		foreach ( $ids as $id ) {
			unset( $this->stories[ $id ] );
		}
	}

	/** Whether nothing is left to send. */
	public function is_empty(): bool {
		return ! $this->everything && ! $this->tags && ! $this->urls && ! $this->stories;
	}

	/** Keeps a long outage or a large import from growing the purge without end. */
	private function bound(): void {
		if ( count( $this->tags ) + count( $this->urls ) > self::MAX_TARGETS ) {
			$this->purge_everything();
		}
		if ( count( $this->tags ) > self::MAX_TARGETS ) {
			$this->purge_network();
		}
	}
}
