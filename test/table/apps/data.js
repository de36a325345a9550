export const COLUMNS = ["Id", "Name", "Paid", "Zip", "Note", ...Array.from({ length: 7 }, (_, at) => `Q${at + 1}`)];

export const recordAt = (index) => ({
  Id: index + 1,
  Name: `Customer ${index + 1}`,
  Paid: index % 3 === 0,
  Zip: String(index % 2000).padStart(5, "0"),
  Note: index % 4 === 0 ? "A long note that wraps over several lines of its cell" : "",
  ...Object.fromEntries(COLUMNS.slice(5).map((name, at) => [name, (index * (at + 2)) % 97])),
});

export const records = (length, from = 0) => Array.from({ length }, (_, index) => recordAt(from + index));

/** What the page's address asks for, such as `?rows=500&mode=paged`. */
export function options() {
  const query = new URLSearchParams(location.search);
  return { count: Number(query.get("rows")), mode: query.get("mode") };
}

export async function fetchRecords(from, to) {
  const response = await fetch(`/rows?from=${from}&to=${Math.min(to, options().count)}`);
  if (!response.ok) throw new Error(`HTTP ${response.status}`);
  return await response.json();
}
