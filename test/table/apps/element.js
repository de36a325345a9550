import "element-plus/dist/index.css";
import { ElPagination, ElTable, ElTableColumn } from "element-plus";
import { createApp, h, ref } from "vue";
import { COLUMNS, options, records } from "./data.js";

const all = records(options().count);
const page = ref(2);

createApp(() => [
  h(ElTable, { data: all.slice(page.value * 50 - 50, page.value * 50), height: 400 }, () =>
    COLUMNS.map((prop) => h(ElTableColumn, { prop, label: prop, width: 200, fixed: prop === "Id" })),
  ),
  h(ElPagination, {
    layout: "total, prev, pager, next",
    total: all.length,
    pageSize: 50,
    currentPage: page.value,
    "onUpdate:currentPage": (number) => (page.value = number),
  }),
]).mount("#app");
