<?php
/**
 * Removes what the plugin stored.
 *
 * @package Inlay
 */

defined( 'WP_UNINSTALL_PLUGIN' ) || exit;

require_once __DIR__ . '/includes/class-settings.php';
require_once __DIR__ . '/includes/class-outbox.php';
require_once __DIR__ . '/includes/class-banner.php';
require_once __DIR__ . '/includes/class-views.php';
require_once __DIR__ . '/includes/class-catalogue-check.php';
require_once __DIR__ . '/includes/class-flushed-page.php';
require_once __DIR__ . '/includes/class-common-data.php';
require_once __DIR__ . '/includes/class-cookie-evidence.php';
require_once __DIR__ . '/includes/class-device-evidence.php';
require_once __DIR__ . '/includes/class-member-values.php';
require_once __DIR__ . '/includes/class-cdn-status.php';

delete_site_option( Inlay\Settings::OPTION );
delete_option( Inlay\Flushed_Page::OPTION );
delete_option( Inlay\Cookie_Evidence::VERSION_OPTION );
delete_option( Inlay\Cookie_Evidence::ASKED_OPTION );
delete_option( Inlay\Cookie_Evidence::SET_OPTION );
delete_option( Inlay\Device_Evidence::OPTION );
delete_option( Inlay\Member_Values::OPTION );
delete_option( Inlay\Common_Data::OPTION );
delete_option( Inlay\Banner::OPTION );
delete_option( Inlay\Views::UNCOUNTED_OPTION );
delete_transient( Inlay\Cdn_Status::TRANSIENT );
Inlay\Outbox::discard();
Inlay\Catalogue_Check::discard();
