<?php
// Prints the bookmarks as JSON.
require 'www/autoload.php';

$stored = substr(file_get_contents('data/datastore.php'), strlen('<?php /* '), -strlen(' */ ?>'));
$rows = [];
foreach (unserialize(gzinflate(base64_decode($stored))) as $bookmark) {
    $rows[] = [
        'title' => $bookmark->getTitle(),
        'url' => $bookmark->getUrl(),
        'description' => $bookmark->getDescription(),
        'tags' => implode(' ', $bookmark->getTags()),
        'private' => $bookmark->isPrivate(),
        'sticky' => $bookmark->isSticky(),
    ];
}
echo json_encode($rows);
