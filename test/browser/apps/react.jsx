/** @jsxImportSource react */
import Autocomplete from "@mui/material/Autocomplete";
import Button from "@mui/material/Button";
import Checkbox from "@mui/material/Checkbox";
import Dialog from "@mui/material/Dialog";
import FormControlLabel from "@mui/material/FormControlLabel";
import MenuItem from "@mui/material/MenuItem";
import Rating from "@mui/material/Rating";
import Slider from "@mui/material/Slider";
import Switch from "@mui/material/Switch";
import TextField from "@mui/material/TextField";
import Tooltip from "@mui/material/Tooltip";
import { useEffect, useState } from "react";
import { createRoot } from "react-dom/client";
import Select from "react-select";

const options = ["Apple", "Apple pie", "Pear", "Plum"].map((label) => ({ label, value: label }));
const lands = Array.from({ length: 200 }, (_, at) => `Land ${at}`);

function Clock() {
  const [ticks, setTicks] = useState(0);
  useEffect(() => {
    const timer = setTimeout(() => setTicks(ticks + 1), 100);
    return () => clearTimeout(timer);
  }, [ticks]);
  return <span data-ticks={ticks} />;
}

function App() {
  const [form, setForm] = useState({ name: "old", size: "S", day: "" });
  const [asking, setAsking] = useState(false);
  const [reply, setReply] = useState("");
  const [rows, setRows] = useState(["Alice", "Bob", "Carol"]);
  const set = (key, value) => setForm((before) => ({ ...before, [key]: value }));
  const bind = (key) => ({ value: form[key], onChange: (event) => set(key, event.target.value) });
  const save = async () => {
    setAsking(false);
    setReply(await (await fetch("/save", { method: "POST", body: JSON.stringify({ ...form, rows }) })).text());
  };
  return (
    <main>
      <Clock />
      <TextField label="Name" {...bind("name")} />
      <TextField label="Day" type="date" {...bind("day")} />
      <TextField label="Size" select {...bind("size")}>
        {["S", "M", "L"].map((size) => (
          <MenuItem key={size} value={size}>
            {size}
          </MenuItem>
        ))}
      </TextField>
      <Autocomplete
        options={lands}
        onChange={(_, land) => set("land", land)}
        renderInput={(props) => <TextField {...props} label="Land" />}
      />
      <FormControlLabel label="Gift" control={<Checkbox onChange={(_, on) => set("gift", on)} />} />
      <FormControlLabel label="News" control={<Switch onChange={(_, on) => set("news", on)} />} />
      <Slider aria-label="Volume" defaultValue={10} onChange={(_, volume) => set("volume", volume)} />
      <Rating onChange={(_, stars) => set("stars", stars)} />
      <Select aria-label="Fruit" options={options} onChange={({ value }) => set("fruit", value)} />
      <Select
        aria-label="Basket"
        isMulti
        options={options}
        onChange={(all) =>
          set(
            "basket",
            all.map(({ value }) => value),
          )
        }
      />
      <Select aria-label="Plain" isSearchable={false} options={options} onChange={({ value }) => set("plain", value)} />
      {rows.map((row, at) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: this makes React reuse a row's elements for another item
        <div key={at}>
          {row} <Button onClick={() => setRows(rows.filter((other) => other !== row))}>Remove</Button>
        </div>
      ))}
      <Tooltip title="Sends the order" describeChild>
        <Button onClick={() => setAsking(true)}>Save</Button>
      </Tooltip>
      <Dialog open={asking}>
        <Button onClick={save}>Confirm</Button>
      </Dialog>
      <p>{reply}</p>
    </main>
  );
}

createRoot(document.getElementById("app")).render(<App />);
