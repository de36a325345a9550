import { apis } from "./apis.ts";
import { browsers } from "./browsers.ts";
import { contexts, stored, streams } from "./crowds.ts";
import { bulkForms, bulkTable, fileRows, virtualGrid } from "./data.ts";
import { longPage, longPdf } from "./documents.ts";
import { download } from "./download.ts";
import type { Probe } from "./probe.ts";
import { stopping } from "./stopping.ts";

export const PROBES: Probe[] = [
  apis,
  longPage,
  longPdf,
  virtualGrid,
  fileRows,
  bulkTable,
  bulkForms,
  download,
  streams,
  stored,
  contexts,
  stopping,
  browsers,
];
