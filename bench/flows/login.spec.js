const { test, expect } = require("@playwright/test");

for (let run = 0; run < Number(process.env.RUNS); run++) {
  test(`login ${run}`, async ({ page }) => {
    await page.goto(`${process.env.APP}/login`);
    await page.getByLabel("Email").fill(`user${run}@shop.example`);
    await page.getByLabel("Password").fill("open-sesame");
    await page.getByRole("button", { name: "Sign In" }).click();
    await page.getByLabel("Code").fill("123456");
    await page.getByRole("button", { name: "Verify" }).click();
    await expect(page.getByRole("heading", { name: "Dashboard" })).toBeVisible();
  });
}
