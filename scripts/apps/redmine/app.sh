#!/usr/bin/env bash
# Redmine, with the project ops, its members and 60 issues in redmine.db.
. "$(dirname "$0")/../lib/app.sh"

ANSWERS='redmine redmine/instances/default/dbconfig-install boolean true
redmine redmine/instances/default/database-type select sqlite3'

install() { from_debian redmine-sqlite redmine ruby-webrick sqlite3; }

# Redmine's Gemfile leaves WEBrick out, so it is put on the load path by hand.
rails_runner() {
  env -C /usr/share/redmine RUBYLIB="$(/usr/bin/ruby -e 'puts File.dirname(Gem.find_files("webrick.rb").first)')" \
    LANG=C.UTF-8 RAILS_ENV=production RAILS_SERVE_STATIC_FILES=1 DATABASE_URL="sqlite3:$DIR/redmine.db" \
    /usr/bin/ruby bin/rails runner "$1"
}

seed() {
  # The package has migrated this database, and loaded the default trackers and roles.
  cp /var/lib/dbconfig-common/sqlite3/redmine/instances/default/redmine_default redmine.db
  mkdir files
  quietly rails_runner "$HERE/seed.rb"
}

start() {
  serve /login rails_runner "Attachment.storage_path = '$DIR/files'
    Rack::Handler.get('webrick').run(Rails.application, Host: '127.0.0.1', Port: $PORT)"
}

main "$@"
