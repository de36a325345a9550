<?php
const DB_NAME = 'wp', DB_USER = 'wp', DB_PASSWORD = '', DB_CHARSET = 'utf8mb4';
const WP_HTTP_BLOCK_EXTERNAL = true, DISABLE_WP_CRON = true;
define('DB_HOST', 'localhost:' . getenv('DIR') . '/mysql.sock');
define('WP_HOME', getenv('URL'));
define('WP_SITEURL', WP_HOME);
define('WP_CONTENT_DIR', __DIR__ . '/wp-content');
$table_prefix = 'wp_';
require_once ABSPATH . 'wp-settings.php';
