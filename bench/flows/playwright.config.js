module.exports = { workers: 1, reporter: "dot", use: { launchOptions: { executablePath: process.env.CHROMIUM } } };
