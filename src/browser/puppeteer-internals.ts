// Not part of puppeteer's stable API. These modules alone load in a tenth of the time that all of it takes.
export { Connection } from "puppeteer-core/internal/cdp/Connection.js";
export { _keyDefinitions, type KeyDefinition } from "puppeteer-core/internal/common/USKeyboardLayout.js";
export { PipeTransport } from "puppeteer-core/internal/node/PipeTransport.js";
