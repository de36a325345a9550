const api = require("@actual-app/api");

async function seed() {
  await api.init({
    dataDir: "client",
    serverURL: `http://127.0.0.1:${process.env.PORT}`,
    password: process.env.PASSWORD,
  });
  await api.runImport("Home", async () => {
    const checking = await api.createAccount({ name: "Checking" }, 100000);
    for (const name of ["Savings", "Old card", "Wallet", "Wallet (2)", "Safe (2)"]) await api.createAccount({ name });
    const group = await api.createCategoryGroup({ name: "Living" });
    for (const name of ["Rent", "Groceries"]) await api.createCategory({ name, group_id: group });
    const receipt = (n) => ({
      date: `2026-12-0${n}`,
      amount: -100 * n,
      payee_name: `Shop ${n}`,
      notes: `Receipt ${n}`,
    });
    await api.addTransactions(checking, [1, 2, 3, 4, 5].map(receipt));
  });
  await api.shutdown();
}

seed();
