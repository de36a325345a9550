insert into ttrss_users (login, pwd_hash, created)
  values ('bob', '', now()), ('bobby', '', now()), ('carl', '', now()), ('carla', '', now()), ('o''brien.søn', '', now());
update ttrss_users set pwd_hash = concat('SHA1:', sha1(@password));
delete from ttrss_feeds;
insert into ttrss_feeds (owner_uid, title, feed_url)
  values (1, 'Depot', 'http://127.0.0.1/depot.xml'), (1, 'Depot news', 'http://127.0.0.1/news.xml');
insert into ttrss_labels2 (owner_uid, caption) values (1, 'Urgent'), (1, 'Urgent today'), (1, 'Later');
