/** @jsxImportSource react */
import {
  Button,
  Checkbox,
  DatePicker,
  Dropdown,
  Form,
  Input,
  InputNumber,
  Modal,
  Popconfirm,
  Select,
  Slider,
  Switch,
  Table,
} from "antd";
import { useState } from "react";
import { createRoot } from "react-dom/client";

const options = (...labels) => labels.map((label) => ({ label, value: label }));
const save = (body) => fetch("/save", { method: "POST", body: JSON.stringify(body) });

function App() {
  const [sites, setSites] = useState(["Depot (2)", "Forge", "Forge North"]);
  const [action, setAction] = useState("");
  const [open, setOpen] = useState(false);
  const remove = (_, { key }) => (
    <Popconfirm title="Sure?" onConfirm={() => setSites(sites.filter((site) => site !== key))}>
      <Button>Delete</Button>
    </Popconfirm>
  );
  const items = ["Archive all", "Archive"].map((label) => ({ key: label, label }));
  return (
    <Form onFinish={(values) => save({ ...values, day: values.day?.format("YYYY-MM-DD"), sites, action })}>
      <Form.Item label="Name" name="name">
        <Input />
      </Form.Item>
      <Form.Item label="Count" name="count">
        <InputNumber />
      </Form.Item>
      <Form.Item label="Size" name="size" initialValue="S">
        <Select options={options("S", "M", "L")} />
      </Form.Item>
      <Form.Item label="Customer" name="customer">
        <Select
          showSearch
          options={options("Bolt - Closed", ...Array.from({ length: 200 }, (_, at) => `Client ${at}`))}
        />
      </Form.Item>
      <Form.Item label="Tags" name="tags">
        <Select mode="multiple" options={options("red-hot", "red", "blue")} />
      </Form.Item>
      <Form.Item label="Owner">
        <Select value="Ada" options={options("Ada", "Nobody")} />
      </Form.Item>
      <Form.Item label="Day" name="day">
        <DatePicker />
      </Form.Item>
      <Form.Item label="Volume" name="volume">
        <Slider />
      </Form.Item>
      <Form.Item label="News" name="news">
        <Switch />
      </Form.Item>
      <Form.Item name="gift" valuePropName="checked">
        <Checkbox>Gift</Checkbox>
      </Form.Item>
      <Dropdown trigger={["click"]} menu={{ items, onClick: ({ key }) => setAction(key) }}>
        <Button>More</Button>
      </Dropdown>
      <Button onClick={() => setOpen(true)}>Help</Button>
      <Modal title="How to order" open={open} onOk={() => setOpen(false)} />
      <Table
        pagination={false}
        rowSelection={{}}
        dataSource={sites.map((key) => ({ key }))}
        columns={[
          { title: "Site", dataIndex: "key" },
          { title: "Actions", render: remove },
        ]}
      />
      <Button htmlType="submit">Save</Button>
    </Form>
  );
}

createRoot(document.getElementById("app")).render(<App />);
