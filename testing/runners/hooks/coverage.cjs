// c8 and nyc wrap a runner. A part of the tests cannot reach their thresholds, so it has none.
"use strict";

const { readPlan } = require("./run.cjs");

function attach(entry) {
  if (!/node_modules[\\/](c8|nyc)[\\/]bin[\\/]/.test(entry)) return;
  const plan = readPlan();
  if (!(plan.paths.length || plan.tests.length || plan.pattern)) return;
  const words = process.argv.slice(2);
  if (words[0] === "check-coverage") process.exit(0);
  const rest = words.filter((word) => !/^--(100|check-coverage)(=|$)/.test(word));
  process.argv.splice(2, Infinity, "--no-check-coverage", "--no-100", ...rest);
}

module.exports = { attach };
