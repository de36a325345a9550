#!/usr/bin/env bash
# MLflow, which has no login, with 130 runs in experiment 1 and 60 registered models in mlflow.db.
. "$(dirname "$0")/../lib/app.sh"

export PATH=$PREFIX/bin:$PATH MLFLOW_DISABLE_TELEMETRY=true MLFLOW_SERVER_ENABLE_JOB_EXECUTION=false

install() {
  once from_conda python=3.12 mlflow=3.10.1 pandas=2.3.3 sqlalchemy=2.1.4
  # With only loopback, Chromium says that it is offline, and the pages then fetch nothing.
  local page=$PREFIX/lib/python3.12/site-packages/mlflow/server/js/build/index.html
  grep -q onLine "$page" ||
    sed -i 's|<title>|<script>Object.defineProperty(Navigator.prototype,"onLine",{get:()=>true})</script>&|' "$page"
}

seed() { quietly python "$HERE/seed.py"; }

start() { serve /health mlflow server --backend-store-uri sqlite:///mlflow.db --host 127.0.0.1 --port "$PORT" --workers 1; }

main "$@"
