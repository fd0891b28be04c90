<?php
/**
 * Plugin Name: Inlay
 * Description: Tells the Inlay page cache what each page shows and what has changed, and adds live blocks.
 * Version: 0.1.0
 * Requires at least: 6.1
 * Requires PHP: 7.4
 * Text Domain: inlay
 * Update URI: false
 *
 * @package Inlay
 */

namespace Inlay;

defined( 'ABSPATH' ) || exit;

spl_autoload_register(
	static function ( string $name ): void {
		$file = __DIR__ . '/includes/class-' . strtolower( strtr( substr( $name, 6 ), '_', '-' ) ) . '.php';
		if ( 0 === strpos( $name, 'Inlay\\' ) && is_file( $file ) ) {
			require $file;
		}
	}
);
require __DIR__ . '/functions.php';

/** Creates the plugin's objects and adds their hooks. Runs as the plugin loads, so that it misses no query or change. */
function start(): void {
	$settings    = new Settings();
	$client_info = new Client_Info( $settings->token() );
	$client      = new Admin_Client( $settings );
	$outbox      = new Outbox( $client );
	$posts       = new Post_Changes( $outbox );

	$client_info->restore();
	( new Other_Caches( $outbox, $posts ) )->watch(); // Before Response, which acts on its refusals.
	( new Response( new Flushed_Page( $client, $outbox, $client_info ) ) )->watch();
	$posts->watch();
	( new Site_Changes( $outbox ) )->watch();
	( new User_Changes( $outbox ) )->watch();
	if ( is_multisite() ) {
		( new Network_Changes( $outbox ) )->watch();
	}
	( new Cookie_Evidence( $client_info, new Device_Evidence() ) )->register();
	( new Commenters() )->register();
	( new Member_Blocks() )->register();
	if ( $settings->caches_members() ) {
		( new Members( $client_info, $outbox ) )->register();
	}
	$outbox->register();
	( new Live_Blocks( $client_info, $client ) )->register();
	( new Catalogue_Check( $client, $outbox ) )->register();
	add_action( 'admin_bar_init', static fn() => ( new Admin_Bar( $outbox ) )->register() );
	// A reader's page view needs none of the rest.
	if ( ! is_admin() && ! wp_doing_cron() && Request::is_view() ) {
		return;
	}
	$health = new Health_Check( $client, $outbox, $client_info );
	$health->register();
	( new Option_Changes( $outbox ) )->watch();
	( new Table_Changes( $outbox, $posts ) )->watch();
	( new Installation( __FILE__, $outbox ) )->register();
	if ( is_admin() ) {
		add_action( 'admin_post_' . Admin_Bar::ACTION, array( new Admin_Bar( $outbox ), 'purge' ) );
		( new Settings_Page( $settings, $outbox, $health ) )->register();
		( new Delivery_Notice( $outbox, new Cdn_Status( $client ) ) )->register();
		( new Block_Editor( $client ) )->register();
		( new Views( $client ) )->register();
		if ( Live_Blocks::has_banner() ) {
			( new Banner_Page( $outbox ) )->register();
		}
	}
	if ( defined( 'WP_CLI' ) && WP_CLI ) {
		Command::register( $outbox, $health );
	}
}

start();
