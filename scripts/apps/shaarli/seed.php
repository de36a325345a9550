<?php
// Writes the settings and the first bookmarks. Shaarli fetches no updates, titles or thumbnails.
require './autoload.php';
require_once './application/Utils.php';
require_once './application/http/UrlUtils.php';
require_once './application/bookmark/LinkUtils.php';

file_put_contents('../data/config.json.php', '<?php /*' . json_encode([
    'credentials' => ['login' => 'admin', 'salt' => 'salt', 'hash' => sha1(getenv('PASSWORD') . 'adminsalt')],
    'general' => [
        'title' => 'Shop', 'timezone' => 'UTC', 'retrieve_description' => false, 'enable_async_metadata' => true,
    ],
    'security' => ['ban_after' => 1000],
    'updates' => ['check_updates' => false],
    'thumbnails' => ['mode' => 'none'],
]) . '*/ ?>');

$titles = array_merge(
    array_map(fn ($n) => "Till $n manual", range(1, 30)),
    ["O'Brien & Søn <b>", 'Prices', 'Prices for 2027', 'Depot', 'Depot rules'],
);
$bookmarks = new Shaarli\Bookmark\BookmarkArray();
foreach ($titles as $id => $title) {
    $bookmarks[$id] = (new Shaarli\Bookmark\Bookmark())
        ->setId($id)
        ->setCreated(new DateTime("2026-01-01 +$id days"))
        ->setTitle($title)
        ->setUrl('http://localhost/pages/' . urlencode($title))
        ->setTags([$id < 30 ? 'tills' : ($id % 2 ? 'büro' : 'büro-alt')])
        ->setThumbnail(false);
}
$bookmarks->reorder();
file_put_contents('../data/datastore.php', '<?php /* ' . base64_encode(gzdeflate(serialize($bookmarks))) . ' */ ?>');
