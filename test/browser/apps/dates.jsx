/** @jsxImportSource react */
import { AdapterDayjs } from "@mui/x-date-pickers/AdapterDayjs";
import { DatePicker } from "@mui/x-date-pickers/DatePicker";
import { DateTimePicker } from "@mui/x-date-pickers/DateTimePicker";
import { LocalizationProvider } from "@mui/x-date-pickers/LocalizationProvider";
import { TimePicker } from "@mui/x-date-pickers/TimePicker";
import dayjs from "dayjs";
import { createRoot } from "react-dom/client";

window.state = {};
const keep = (label, format = "YYYY-MM-DD") => ({
  label,
  onChange: (value) => Object.assign(state, { [label]: value?.format(format) ?? null }),
});

createRoot(document.getElementById("app")).render(
  <LocalizationProvider dateAdapter={AdapterDayjs}>
    <DatePicker {...keep("Start")} defaultValue={dayjs("2030-04-17")} />
    <DatePicker {...keep("End")} />
    <DatePicker {...keep("Due")} format="DD MMMM YY" />
    <TimePicker {...keep("Time", "HH:mm")} />
    <DateTimePicker {...keep("Meeting", "YYYY-MM-DD HH:mm")} ampm={false} />
  </LocalizationProvider>,
);
