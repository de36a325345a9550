// The script that speed.ts times: what a person would write for the same job. It prints its milliseconds.
const { playwright, chromium, url, password, rows, concurrency } = JSON.parse(process.argv[2]);
const browser = await (await import(playwright)).chromium.launch({ executablePath: chromium });
const started = performance.now();
const context = await browser.newContext();
const first = await context.newPage();
await first.goto(`${url}/admin/`);
await first.getByLabel("Username").fill("admin");
await first.getByLabel("Password").fill(password);
await first.getByRole("button", { name: "Log in" }).click();
await first.waitForURL(`${url}/admin/`);

async function addRows(page) {
  for (let row = rows.shift(); row; row = rows.shift()) {
    await page.goto(`${url}/admin/shop/customer/add/`);
    await page.getByLabel("Name").fill(row.name);
    await page.getByLabel("Email").fill(row.email);
    await page.getByRole("button", { name: "Save", exact: true }).click();
    await page.waitForURL(`${url}/admin/shop/customer/`);
  }
}

await Promise.all(Array.from({ length: concurrency }, async (_, at) => addRows(at ? await context.newPage() : first)));
console.log(performance.now() - started);
await browser.close();
