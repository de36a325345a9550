/** @jsxImportSource react */
import { Table } from "antd";
import { createRoot } from "react-dom/client";
import { COLUMNS, options, records } from "./data.js";

const columns = COLUMNS.map((title) => ({
  title,
  dataIndex: title,
  width: 200,
  fixed: title === "Id",
  render: String,
}));
const actions = { title: "Action", width: 100, render: () => <button type="button">Delete</button> };

createRoot(document.getElementById("app")).render(
  <Table
    columns={[...columns, actions]}
    dataSource={records(options().count)}
    rowKey="Id"
    rowSelection={{}}
    scroll={{ y: 300 }}
    pagination={{ defaultCurrent: 2, defaultPageSize: 50 }}
  />,
);
