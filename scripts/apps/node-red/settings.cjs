const password = require("bcryptjs").hashSync(process.env.PASSWORD, 4);

module.exports = {
  uiHost: "127.0.0.1",
  uiPort: Number(process.env.PORT),
  flowFile: "flows.json",
  credentialSecret: false,
  adminAuth: {
    type: "credentials",
    users: [
      { username: "admin", password, permissions: "*" },
      { username: "bob", password, permissions: "read" },
    ],
  },
  telemetry: { enabled: false, updateNotification: false },
  externalModules: { palette: { allowInstall: false } },
  editorTheme: { tours: false, palette: { catalogues: [] } },
};
