// Small steps in the page, and what they show.
import { drawn } from "./browser.mjs";

export const canvasBox = (page) => page.locator("canvas.tracks").boundingBox();
export const title = (page) => page.locator(".details strong").textContent();
export const fact = (page, name) => page.locator(`.facts dt:text-is("${name}") + dd`).first();
export const rowOf = (page, text) => page.locator(".of-track", { hasText: text }).first();
export const cells = (page, table) =>
  page.$$eval(`${table} tbody tr`, (rows) =>
    rows.map((row) => [...row.cells].map((cell) => cell.textContent)),
  );

/** A value of the URL's fragment, once the page has written it. */
export async function inAddress(page, key) {
  await drawn(page);
  await page.waitForTimeout(250);
  return new URLSearchParams(new URL(page.url()).hash.slice(1)).get(key);
}
export const spanInAddress = async (page, key) =>
  (await inAddress(page, key)).split(",").map(Number);

export async function openTab(page, name, selector) {
  await page.getByRole("tab", { name }).click();
  await page.locator(`main > :not([hidden]) ${selector}`).first().waitFor();
}

export async function search(page, text) {
  await page.keyboard.press("/");
  await page.keyboard.type(text);
  await page
    .locator(".matches button", { has: page.getByText(text, { exact: true }) })
    .first()
    .click();
  await page.locator(".details strong").waitFor();
  await drawn(page);
}

export async function followLink(page, role) {
  const name = await fact(page, role).textContent();
  await fact(page, role).locator("button").click();
  await page.locator(".details strong").getByText(name, { exact: true }).waitFor();
  await drawn(page);
  return name;
}

export async function dragAcross(page, y, from, to) {
  const box = await canvasBox(page);
  await page.mouse.move(box.x + box.width * from, box.y + y);
  await page.mouse.down();
  await page.mouse.move(box.x + box.width * to, box.y + y, { steps: 3 });
  await page.mouse.up();
}

/** How many of a row's pixels have a colour, and not a grey. */
export async function colouredPixels(page, text) {
  const y = (await rowOf(page, text).boundingBox()).y + 4 - (await canvasBox(page)).y;
  return page.$eval(
    "canvas.tracks",
    (canvas, top) => {
      const { data } = canvas.getContext("2d").getImageData(0, top, canvas.width, 1);
      const spread = (at) =>
        Math.max(...data.slice(at, at + 3)) - Math.min(...data.slice(at, at + 3));
      return [...Array(canvas.width).keys()].filter((x) => spread(4 * x) > 30).length;
    },
    y,
  );
}
