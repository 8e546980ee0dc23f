// Chromium at a laptop's size, for the tests and the benchmark.
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";

function findChromium() {
  const names = ["chromium", "chromium-browser", "google-chrome"];
  const folders = process.env.PATH.split(delimiter);
  const paths = names.flatMap((name) => folders.map((folder) => join(folder, name)));
  const found = process.env.NPUPROF_CHROMIUM ?? paths.find(existsSync);
  if (!found) throw new Error("there is no chromium on PATH; install it, or set NPUPROF_CHROMIUM");
  return found;
}

/** Fails if the page throws, or asks any other server for anything. */
export async function withPage(act) {
  const browser = await chromium.launch({
    executablePath: findChromium(),
    args: ["--disable-gpu", "--disable-quic"],
  });
  try {
    const page = await browser.newPage({ viewport: { width: 1366, height: 720 } });
    page.setDefaultTimeout(20_000);
    const faults = [];
    page.on("pageerror", (error) => faults.push(error.stack));
    page.on("request", (request) => {
      if (!request.url().startsWith("http://127.0.0.1:")) faults.push(`asked ${request.url()}`);
    });
    const result = await act(page);
    if (faults.length) throw new Error(faults.join("\n"));
    return result;
  } finally {
    await browser.close();
  }
}

/** Waits until the page shows the server's answers for the present view. */
export async function drawn(page) {
  await page.waitForFunction(() => {
    const busy = [...document.querySelectorAll('[aria-busy="true"]')];
    const hasRows = document.querySelector(
      ".of-track, main:has(.stand-in[hidden]) .timeline[hidden]",
    );
    return hasRows && !busy.some((each) => each.checkVisibility());
  });
}
