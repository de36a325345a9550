import { AllCommunityModule, createGrid, ModuleRegistry } from "ag-grid-community";
import { COLUMNS, fetchRecords, options, records } from "./data.js";

ModuleRegistry.registerModules([AllCommunityModule]);
const { count, mode } = options();
const special = {
  Id: { pinned: "left", width: 90 },
  Paid: { cellDataType: "boolean" },
  Note: mode === "wrapped" && { wrapText: true, autoHeight: true },
  Q7: { pinned: "right" },
};
const getRows = ({ startRow, endRow, successCallback, failCallback }) =>
  fetchRecords(startRow, endRow).then((rows) => successCallback(rows, endRow >= count ? count : -1), failCallback);

createGrid(document.getElementById("app"), {
  columnDefs: COLUMNS.map((field) => ({ field, headerName: field, ...special[field] })),
  ...(mode === "remote" ? { rowModelType: "infinite", datasource: { getRows } } : { rowData: records(count) }),
  pagination: mode === "paged",
  defaultColDef: { filter: true, floatingFilter: mode === "paged" },
});
