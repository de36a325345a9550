<?php
const WP_INSTALLING = true;
function wp_mail() { return true; }
$_SERVER['HTTP_HOST'] = '127.0.0.1';
require 'www/wp-load.php';
require 'www/wp-admin/includes/upgrade.php';

wp_install('Back office', 'admin', 'admin@example.test', false, '', getenv('PASSWORD'));
update_option('show_avatars', 0);
update_option('permalink_structure', '');
update_user_meta(1, 'wp_persisted_preferences', ['core/edit-post' => ['welcomeGuide' => false], '_modified' => date('c')]);
foreach (range(1, 55) as $i) {
  wp_insert_post([
    'post_title' => "Notice $i",
    'post_content' => "Body $i",
    'post_status' => 'publish',
    'post_author' => 1,
    'post_date' => date('Y-m-d H:i:s', 1700000000 + $i * 86400),
  ]);
}
foreach (['News', 'News Archive', 'Café'] as $name) wp_insert_term($name, 'category');
