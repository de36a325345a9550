#!/usr/bin/env bash
# Django's admin at /admin/, with customers, orders, invoices and tags in db.sqlite3. Its users are admin and bob.
. "$(dirname "$0")/../lib/app.sh"

install() { once unpacked_from_debian python3-django libjs-jquery; }

# Python itself was unpacked only if the system has none.
python() {
  local root=$PREFIX/debian libraries
  libraries=$(printf '%s:' "$root"/{usr/,}lib/*-linux-gnu)
  env PATH="$root/usr/bin:/usr/bin" PYTHONPATH="$root/usr/lib/python3/dist-packages" LD_LIBRARY_PATH="${libraries%:}" \
    python3 "$@"
}

seed() {
  python -m django startproject office .
  cp -r "$HERE/shop" .
  echo "INSTALLED_APPS += ['shop']" >>office/settings.py
  python manage.py shell <"$HERE/seed.py"
}

start() { serve /admin/login/ python manage.py runserver --noreload "127.0.0.1:$PORT"; }

main "$@"
