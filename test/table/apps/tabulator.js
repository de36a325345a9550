import { TabulatorFull } from "tabulator-tables";
import "tabulator-tables/dist/css/tabulator.css";
import { COLUMNS, fetchRecords, options, records } from "./data.js";

const { count, mode } = options();
const special = { Id: { frozen: true }, Paid: { formatter: "tickCross" } };
const remote = {
  ajaxURL: "/rows",
  paginationSize: 50,
  ajaxRequestFunc: async (_url, _config, { page, size }) => ({
    last_page: Math.ceil(count / size),
    data: await fetchRecords((page - 1) * size, page * size),
  }),
};

new TabulatorFull("#app", {
  height: 500,
  columns: COLUMNS.map((field) => ({ field, title: field, width: 200, ...special[field] })),
  ...({
    paged: { ...remote, pagination: true, paginationMode: "remote" },
    remote: { ...remote, progressiveLoad: "scroll" },
  }[mode] ?? { data: records(count), renderHorizontal: mode === "across" ? "virtual" : "basic" }),
});
