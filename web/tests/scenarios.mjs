// usage: node scenarios.mjs SCENARIO URL [TEXT]
// Plays what a user does in the page. The tests in tests/e2e start the server, and compare what a
// scenario prints with the vendor's files.
import { withPage } from "./browser.mjs";
import handling from "./handling.mjs";
import numbers from "./numbers.mjs";
import tours from "./tours.mjs";

const [name, url, text] = process.argv.slice(2);
const result = await withPage(async (page) => {
  await page.goto(url);
  return { ...tours, ...numbers, ...handling }[name](page, text);
});
console.log(JSON.stringify(result ?? null));
