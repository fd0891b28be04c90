<?php
/**
 * The targets of one call to POST /purge.
 *
 * @package Inlay
 */

namespace Inlay;

/** Holds tags and URLs until there are too many, and then stands for everything. Batch decides how hard it purges. */
final class Purge {
	/** Inlay takes 10,000 targets in a call, wide tags included. More than this becomes "everything". */
	private const MAX_TARGETS = 9900;

	/** Covers all of this site's pages, so that only shared tags are kept beside it. */
	private bool $everything = false;

	/** Covers the other sites of a network too. */
	private bool $network = false;

	/** @var array<string, true> */
	private array $tags = array();

	/** @var array<string, true> */
	private array $urls = array();

	/** Adds the pages that carry any of these tags. */
	public function tags( string ...$tags ): void {
		foreach ( $this->everything ? array_filter( $tags, array( Tags::class, 'is_shared' ) ) : $tags as $tag ) {
			$this->tags[ $tag ] = true;
		}
		$this->bound();
	}

	/** Adds these absolute URLs. */
	public function urls( string ...$urls ): void {
		foreach ( $this->everything ? array() : $urls as $url ) {
			$this->urls[ $url ] = true;
		}
		$this->bound();
	}

	/** Adds the whole site. */
	public function everything(): void {
		if ( ! $this->everything ) {
			$this->everything = true;
			$this->tags       = array_filter( $this->tags, array( Tags::class, 'is_shared' ), ARRAY_FILTER_USE_KEY );
			$this->urls       = array();
		}
	}

	/** Adds every site of a network, or the whole of a lone site. */
	public function network(): void {
		$this->clear();
		$this->everything = true;
		$this->network    = true;
	}

	/** Removes every target. */
	public function clear(): void {
		$this->everything = false;
		$this->network    = false;
		$this->tags       = array();
		$this->urls       = array();
	}

	/** Whether it has no target. */
	public function is_empty(): bool {
		return ! $this->everything && ! $this->tags && ! $this->urls;
	}

	/**
	 * The stored form.
	 *
	 * @return array<string, mixed>
	 */
	public function export(): array {
		return array(
			'everything' => $this->everything,
			'network'    => $this->network,
			'tags'       => array_keys( $this->tags ),
			'urls'       => array_keys( $this->urls ),
		);
	}

	/**
	 * Adds the targets of a stored purge.
	 *
	 * @param array<string, mixed> $stored From export(). The first release wrote no "network".
	 */
	public function import( array $stored ): void {
		if ( $stored['network'] ?? false ) {
			$this->network();
		} elseif ( $stored['everything'] ) {
			$this->everything();
		}
		$this->tags( ...$stored['tags'] );
		$this->urls( ...$stored['urls'] );
	}

	/**
	 * The body for POST /purge.
	 *
	 * @return array<string, mixed>
	 */
	public function body(): array {
		if ( $this->network || ( $this->everything && ! is_multisite() ) ) {
			return array( 'all' => true );
		}
		$tags = array_map( array( Tags::class, 'scoped' ), array( ...( $this->everything ? array( Tags::SITE ) : array() ), ...array_keys( $this->tags ) ) );
		$tags = array_values( array_unique( array_merge( $tags, array_map( array( Tags::class, 'wide' ), $tags ) ) ) );
		$tags = $tags ? array( ...$tags, Tags::ANY_CHANGE ) : array();
		if ( $this->everything ) {
			return array(
				'tags'     => $tags,
				'prefixes' => array( home_url( '/' ) ),
			);
		}
		$urls = array_keys( $this->urls );
		return compact( 'tags', 'urls' );
	}

	/** Keeps a long outage or a large import from growing the purge without end. */
	private function bound(): void {
		if ( count( $this->tags ) + count( $this->urls ) > self::MAX_TARGETS ) {
			$this->everything();
		}
		if ( count( $this->tags ) > self::MAX_TARGETS ) {
			$this->network();
		}
	}
}
