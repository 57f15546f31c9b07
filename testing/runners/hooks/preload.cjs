// Node loads this into every process of the test command. It acts only in a test runner.
"use strict";

if (process.env.HARNESS_TEST_RUN && require("worker_threads").isMainThread) {
  const fs = require("fs");
  const entry = process.argv[1] && fs.existsSync(process.argv[1]) && fs.realpathSync(process.argv[1]);
  require("./jest.cjs").attach();
  if (entry) require("./vitest.cjs").attach(entry);
  if (entry) require("./coverage.cjs").attach(entry);
  require("./node_test.cjs").attach(entry);
}
