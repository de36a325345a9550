#!/usr/bin/env bash
# JupyterLab, behind a password, with its files in files.
. "$(dirname "$0")/../lib/app.sh"

install() { once from_conda python=3.12 jupyterlab=4.6.4; }

start() {
  export PATH="$PREFIX/bin:$PATH" HOME="$PWD"
  local settings=.jupyter/lab/user-settings/@jupyterlab/apputils-extension
  mkdir -p files/reports $settings
  echo '{"fetchNews": "false", "checkForUpdates": false}' >$settings/notification.jupyterlab-settings
  for name in Depot 'Depot (2)' draft notes plan scrap; do echo "About $name." >"files/$name.txt"; done
  for i in $(seq 200); do echo "$i" >"files/reports/report-$i.txt"; done
  echo '{"nbformat": 4, "nbformat_minor": 4, "cells": [{"cell_type": "code", "source": "", "metadata": {}, "outputs": [], "execution_count": null}],
    "metadata": {"kernelspec": {"name": "python3", "display_name": "Python 3"}}}' >files/sums.ipynb
  serve /api jupyter lab --allow-root --no-browser --ip 127.0.0.1 --port "$PORT" --ServerApp.root_dir=files --IdentityProvider.token="$PASSWORD" \
    --LabApp.extension_manager=readonly --LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate
}

main "$@"
