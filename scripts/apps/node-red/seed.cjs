// Prints the first flows.json.
const tabs = { orders: "Orders", hooks: "Hooks", depot2: "Depot (2)", depot: "Depot" };
const endpoint = { type: "http in", method: "get" };
const delay = { type: "delay", pauseType: "delay", timeout: "5", timeoutUnits: "seconds", outputs: 1 };
const unusedLimits = { rate: "1", nbRateUnits: "1", randomFirst: "1", randomLast: "5" };

const orders = [
  { ...endpoint, id: "in", name: "New order", url: "/order" },
  { type: "function", id: "price", name: "Add tax", func: "return msg;", outputs: 1 },
  { ...delay, ...unusedLimits, id: "wait", name: "Pause" },
  { ...endpoint, id: "retired", name: "Retired", url: "/retired" },
];
const hooks = Array.from({ length: 10 }, (_, at) => at + 1).map((n) => ({
  ...endpoint,
  id: `hook${n}`,
  name: `Hook ${n}`,
  url: `/hook/${n}`,
}));
const place = (tab, nodes) => nodes.map((node, at) => ({ ...node, z: tab, x: 140, y: 40 + 50 * at, wires: [[]] }));

const flows = Object.entries(tabs).map(([id, label]) => ({ id, type: "tab", label }));
console.log(JSON.stringify([...flows, ...place("orders", orders), ...place("hooks", hooks)]));
