// The figures that the page shows, for the tests to compare.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { drawn } from "./browser.mjs";
import { cells, fact, inAddress, openTab, search, spanInAddress } from "./page.mjs";

async function summary(page, where) {
  await drawn(page);
  return page.locator(`${where} .summary`, { hasText: "in all" }).textContent();
}

async function sumOf(page, name) {
  await search(page, name);
  await page.getByRole("button", { name: "Sum its kernels" }).click();
  return summary(page, ".panel");
}

async function runQuery(page, query) {
  await openTab(page, "SQL", "table");
  await page.getByLabel("SQL").fill(query);
  await page.keyboard.press("Control+Enter");
  await drawn(page);
}

async function saved(page, where) {
  const download = page.waitForEvent("download");
  await page.locator(where).getByRole("button", { name: "Save CSV" }).first().click();
  return readFileSync(await (await download).path(), "utf8");
}

export default {
  async sumsOfSlices(page, names) {
    await drawn(page);
    const sums = [];
    for (const name of names.split(",")) sums.push(await sumOf(page, name));
    await openTab(page, "Kernels", "tbody tr");
    const share = await page.locator("main > .sums th").last().textContent();
    return { sums, whole: await summary(page, "main > .sums"), share };
  },

  async stackAndTypes(page, name) {
    await drawn(page);
    await search(page, name);
    const frames = page.locator(".stack", { hasText: "Python stack" }).locator("li");
    const isWhole = await frames.evaluateAll((all) =>
      all.every((each) => each.scrollWidth <= each.clientWidth),
    );
    assert.ok(isWhole);
    assert.equal(await page.locator(".stack", { hasText: "Inside" }).getByText(".py(").count(), 0);
    return {
      frames: await frames.allTextContents(),
      types: await fact(page, "Input type").textContent(),
    };
  },

  async queries(page, query) {
    await drawn(page);
    await runQuery(page, query);
    return { shown: await cells(page, ".sql"), saved: await saved(page, ".sql") };
  },

  async reportAndTimeline(page) {
    await drawn(page);
    await openTab(page, "Report", ".jump");
    const gaps = 'section:has(h2:text-is("Largest idle gaps"))';
    const csv = await saved(page, gaps);
    await page.locator(`${gaps} tr.jump`).first().press("Enter");
    return { csv, range: await spanInAddress(page, "range") };
  },

  async damageOnEveryTab(page) {
    await drawn(page);
    for (const name of ["Timeline", "Report", "Kernels", "Memory", "Cluster", "SQL"]) {
      await page.getByRole("tab", { name }).click();
      await page
        .locator(".damage-banner, .damage")
        .filter({ hasText: "stars_soc", visible: true })
        .first()
        .waitFor();
    }
    await openTab(page, "Cluster", ".damage");
    return page.locator("main > :not([hidden]) .damage").allTextContents();
  },

  async filtersAndSaves(page, text) {
    await drawn(page);
    await openTab(page, "Kernels", "tbody tr");
    await page.getByLabel("Grouping").last().selectOption("shape");
    const whole = await saved(page, "main > .sums");
    await page.getByLabel("Filter").last().fill(text);
    assert.equal(await inAddress(page, "filter"), text);
    await page.reload();
    await page.locator("main > .sums tbody tr").first().waitFor();
    assert.equal(await page.getByLabel("Grouping").last().inputValue(), "shape");
    const fits = await page.$eval(
      "main > .sums .scroll",
      (box) => box.scrollWidth <= box.clientWidth,
    );
    assert.ok(fits);
    await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
    await page.locator("main > .sums").getByRole("button", { name: "Copy" }).click();
    await page.getByText("Copied").waitFor();
    const copied = await page.evaluate(() => navigator.clipboard.readText());
    return { whole, copied, rows: await cells(page, "main > .sums") };
  },

  async ticksChanges(page, changes) {
    await drawn(page);
    await page.locator(".of-track", { hasText: "Layers" }).waitFor();
    await page.getByRole("button", { name: "What if" }).click();
    for (const change of changes.split(",")) {
      await page.getByLabel(change).click();
      await drawn(page);
    }
    await inAddress(page, "fix");
    const ends = await page.$eval(".what-if canvas", (canvas) =>
      [6, 30].map(
        (y) =>
          canvas.getContext("2d").getImageData(0, y, canvas.width, 1).data.findLastIndex(Boolean) /
          4,
      ),
    );
    assert.ok(ends[1] > 0 && ends[1] < 0.8 * ends[0]);
    return page.locator(".what-if strong").textContent();
  },

  async peerBesideAFinding(page) {
    await drawn(page);
    await openTab(page, "Cluster", ".jump");
    await page.locator(".answer tr.jump[data-peer]").first().click();
    await page.getByText("clock aligned by collectives").waitFor();
    return {
      shown: await inAddress(page, "show"),
      tracks: await page.locator(".of-track").allTextContents(),
    };
  },
};
