# shellcheck shell=bash
# Installs Debian packages: on the system for root, and unpacked under .tools/ for anyone else.

UNPACKED=$TOOLS/debian

is_debian() { has apt-get && grep -qs '^[0-9]\|/sid' /etc/debian_version && ! grep -qsi ubuntu /etc/os-release; }

install_debian() {
  if [[ $EUID == 0 ]]; then
    say "Installing with apt-get: $*"
    fetch_debian "$@"
  else
    say "Unpacking into .tools/, with no change to the system: $*"
    unpack_debian "$@"
  fi
}

# Runs apt-get install, under the APT_OPTIONS of its caller.
fetch_debian() {
  # One source that cannot be reached need not stop an install from the others.
  quietly apt-get update ${APT_OPTIONS[@]+"${APT_OPTIONS[@]}"} || true
  DEBIAN_FRONTEND=noninteractive quietly apt-get install --yes --no-install-recommends \
    ${APT_OPTIONS[@]+"${APT_OPTIONS[@]}"} "$@" || fail "apt-get could not fetch the packages; its output is above."
}

unpack_debian() {
  local apt=$TOOLS/apt package program
  local APT_OPTIONS=(-o "Dir::State::Lists=$apt/lists" -o "Dir::Cache=$apt" -o Debug::NoLocking=1)
  mkdir -p "$apt/lists/partial" "$apt/archives/partial" "$UNPACKED" "$TOOLS/bin"
  fetch_debian --download-only "$@"
  for package in "$apt"/archives/*.deb; do dpkg-deb --extract "$package" "$UNPACKED"; done
  rm -rf "$apt"
  configure_unpacked_fonts
  for program in usr/lib/chromium/chromium-headless-shell usr/sbin/nats-server {usr/,}bin/{curl,openssl,ps}; do
    if [[ -e $UNPACKED/$program ]]; then wrap_unpacked "$program"; fi
  done
}

configure_unpacked_fonts() {
  local link
  # These links are absolute, and so lead out of the unpacked tree.
  for link in "$UNPACKED"/etc/fonts/conf.d/*.conf; do
    if [[ -L $link ]]; then ln -sf "../../../usr/share/fontconfig/conf.avail/${link##*/}" "$link"; fi
  done
  cat >"$UNPACKED/fonts.conf" <<'END'
<fontconfig>
  <dir prefix="relative">usr/share/fonts</dir>
  <dir>/usr/share/fonts</dir>
  <cachedir prefix="xdg">fontconfig</cachedir>
  <include ignore_missing="yes">/etc/fonts/conf.d</include>
  <include ignore_missing="yes">etc/fonts/conf.d</include>
</fontconfig>
END
}

# An unpacked program has to be told where its libraries, fonts and settings are.
wrap_unpacked() {
  local wrapper=$TOOLS/bin/${1##*/}
  sed "s|PROGRAM|$1|" >"$wrapper" <<'END'
#!/bin/sh
root=$(cd "${0%/*}/../debian" && pwd)
libraries=
for dir in "$root"/usr/lib/*-linux-gnu "$root"/usr/lib/*-linux-gnu/pulseaudio "$root"/lib/*-linux-gnu; do
  libraries=${libraries:+$libraries:}$dir
done
export LD_LIBRARY_PATH="$libraries" FONTCONFIG_PATH="$root" OPENSSL_CONF="$root/etc/ssl/openssl.cnf"
exec "$root/PROGRAM" "$@"
END
  chmod +x "$wrapper"
}
