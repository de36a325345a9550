/** @jsxImportSource react */
// A single-page app made of Material UI's components: it fetches its rows once it has loaded, and has a drawer that slides in.
import AppBar from "@mui/material/AppBar";
import Button from "@mui/material/Button";
import CssBaseline from "@mui/material/CssBaseline";
import Drawer from "@mui/material/Drawer";
import Stack from "@mui/material/Stack";
import TextField from "@mui/material/TextField";
import Toolbar from "@mui/material/Toolbar";
import Typography from "@mui/material/Typography";
import { DataGrid } from "@mui/x-data-grid";
import { useEffect, useState } from "react";
import { createRoot } from "react-dom/client";

const mark = new URLSearchParams(location.search).get("mark");
const columns = ["Customer", "City", "Total"].map((field) => ({ field, width: 240 }));

function App() {
  const [rows, setRows] = useState();
  const [drafting, setDrafting] = useState(false);
  useEffect(() => {
    fetch(`/orders?mark=${mark}`).then(async (response) => setRows(await response.json()));
  }, []);
  return (
    <>
      <CssBaseline />
      <AppBar position="static">
        <Toolbar>
          <Typography sx={{ flexGrow: 1 }}>Orders</Typography>
          <Button color="inherit" onClick={() => setDrafting(true)}>
            New order
          </Button>
        </Toolbar>
      </AppBar>
      <div style={{ height: 600 }}>
        <DataGrid columns={columns} rows={rows} loading={!rows} checkboxSelection />
      </div>
      <Drawer anchor="right" open={drafting} onClose={() => setDrafting(false)}>
        <Stack spacing={2} sx={{ width: 360, padding: 2 }}>
          <Typography>{`Draft ${mark}`}</Typography>
          {columns.map(({ field }) => (
            <TextField key={field} label={field} />
          ))}
          <Button variant="contained">Place order</Button>
        </Stack>
      </Drawer>
    </>
  );
}

createRoot(document.getElementById("app")).render(<App />);
