<?php
/**
 * Removes what the plugin stored.
 *
 * @package Inlay
 */

defined( 'WP_UNINSTALL_PLUGIN' ) || exit;

require_once __DIR__ . '/includes/class-settings.php';
require_once __DIR__ . '/includes/class-outbox.php';
require_once __DIR__ . '/includes/class-flushed-page.php';

delete_site_option( Inlay\Settings::OPTION );
delete_option( Inlay\Flushed_Page::OPTION );
Inlay\Outbox::discard();
