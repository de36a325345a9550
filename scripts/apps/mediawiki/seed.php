<?php
require '/usr/share/mediawiki/maintenance/CommandLineInc.php';

$admin = User::newFromName('Admin');
$page = fn($name) => WikiPage::factory(Title::newFromText($name));
$notices = array_map(fn($i) => "Notice $i", range(1, 112));
foreach (['Depot', 'Depot (2)', 'Depot rules', 'Draft', 'Old plan', 'Policy', 'Scrap', 'Zoë Müller', ...$notices] as $name) {
  $page($name)->doUserEditContent(new WikitextContent("About $name."), $admin, 'Start');
}
$cascade = false;
$page('Policy')->doUpdateRestrictions(['edit' => 'sysop', 'move' => 'sysop'], [], $cascade, '', $admin);
