// `node server.cjs` serves Vendure, and `node server.cjs seed` only fills its database.
const { createServer } = require("node:http");
const { buffer, json } = require("node:stream/consumers");
const vendure = require("@vendure/core");
const { AdminUiPlugin } = require("@vendure/admin-ui-plugin");

const isSeeding = process.argv[2] === "seed";
const port = Number(process.env.PORT);
const COUNTRIES = { NE: "Niger", NG: "Nigeria", AT: "Austria", GN: "Guinea", GW: "Guinea-Bissau" };

async function seed(app) {
  await app.get(vendure.Populator).populateInitialData({
    defaultLanguage: "en",
    defaultZone: "World",
    countries: Object.entries(COUNTRIES).map(([code, name]) => ({ code, name, zone: "World" })),
    taxRates: [],
    shippingMethods: [],
    paymentMethods: [],
    collections: [],
  });
  const ctx = await app.get(vendure.RequestContextService).create({ apiType: "admin" });
  for (let i = 1; i <= 45; i++) {
    const customer = { firstName: "Seed", lastName: `N${i}`, emailAddress: `s${i}@example.test` };
    await app.get(vendure.CustomerService).create(ctx, customer);
  }
  for (const name of ["VIP", "VIP Gold", "Trade"]) await app.get(vendure.CustomerGroupService).create(ctx, { name });
  await app.get(vendure.TransactionalConnection).rawConnection.sqljsManager.saveDatabase("vendure.sqlite");
  process.exit(0);
}

// Vendure's own file storage needs a native image library.
const files = new Map();
const assetOptions = {
  assetPreviewStrategy: { generatePreviewImage: async () => Buffer.alloc(0) },
  assetStorageStrategy: {
    writeFileFromBuffer: async (name, bytes) => files.set(name, bytes) && name,
    writeFileFromStream: async (name, stream) => files.set(name, await buffer(stream)) && name,
    readFileToBuffer: async (name) => files.get(name),
    fileExists: async (name) => files.has(name),
    toAbsoluteUrl: (_, name) => name,
    deleteFile: async (name) => files.delete(name),
  },
};

const started = vendure.bootstrap({
  apiOptions: { hostname: "127.0.0.1", port },
  authOptions: {
    tokenMethod: ["bearer", "cookie"],
    superadminCredentials: { identifier: "superadmin", password: process.env.PASSWORD },
    cookieOptions: { secret: "suite" },
    // A session that is deleted then ends at once.
    sessionCacheTTL: 0,
  },
  dbConnectionOptions: { type: "sqljs", location: "vendure.sqlite", synchronize: isSeeding },
  assetOptions,
  paymentOptions: { paymentMethodHandlers: [] },
  plugins: [AdminUiPlugin.init({ route: "admin", port, adminUiConfig: { loginImageUrl: "favicon.ico" } })],
});

// The database lives in this process's memory, so the jobs' checks query it here.
function serveQueries(app) {
  const db = app.get(vendure.TransactionalConnection).rawConnection;
  createServer(async (request, response) => {
    const [query, ...values] = await json(request);
    response.end(JSON.stringify(await db.query(query, values).catch(String)));
  }).listen(port + 1, "127.0.0.1");
}

started.then(isSeeding ? seed : serveQueries);
