/** @jsxImportSource react */
import { DataGrid } from "@mui/x-data-grid";
import { useEffect, useState } from "react";
import { createRoot } from "react-dom/client";
import { COLUMNS, fetchRecords, options, records } from "./data.js";

const { count, mode } = options();
const columns = COLUMNS.map((field) => ({ field, width: 200, type: field === "Paid" ? "boolean" : "string" }));
const common = { columns, getRowId: (row) => row.Id, checkboxSelection: true };

function Remote() {
  const [model, setModel] = useState({ page: 0, pageSize: 50 });
  const [{ rows, page }, setLoaded] = useState({ rows: [] });
  useEffect(() => {
    fetchRecords(model.page * 50, (model.page + 1) * 50).then((rows) => setLoaded({ rows, page: model.page }));
  }, [model]);
  const paging = {
    paginationMode: "server",
    rowCount: count,
    paginationModel: model,
    onPaginationModelChange: setModel,
  };
  return <DataGrid {...common} {...paging} rows={rows} loading={page !== model.page} />;
}

createRoot(document.getElementById("app")).render(
  mode === "remote" ? <Remote /> : <DataGrid {...common} rows={records(count)} />,
);
