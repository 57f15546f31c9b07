// Reads the tasks of Vitest's main object when a run ends. `--reporter` would replace the team's.
"use strict";

const fs = require("fs");
const path = require("path");
const { pathToFileURL } = require("url");
const { begin, describe, namePattern } = require("./run.cjs");

const RESULTS = { pass: "passed", fail: "failed" };
let run;

function attach(entry) {
  if (/[\\/]vitest[\\/]vitest\.mjs$/.test(entry)) {
    patch(path.join(path.dirname(entry), "dist", "node.js")).catch(() => {});
  }
}

// This ends before the command line, which needs the same modules, has loaded the config.
async function patch(api) {
  const url = pathToFileURL(api);
  const chunk = /import \{[^}]* as Vitest\b[^}]*\} from '(.*?)'/.exec(fs.readFileSync(api, "utf8"));
  const exported = chunk ? Object.values(await import(new URL(chunk[1], url))) : [];
  const Vitest = exported.find((each) => each && each.name === "Vitest");
  if (Vitest) {
    const { start } = Vitest.prototype;
    Vitest.prototype.start = function (filters) {
      watch(this);
      return start.call(this, run.paths.length ? run.paths : filters);
    };
    return;
  }
  // Vitest 1 keeps its class to itself, and shows the object to whatever sorts the files.
  const { prototype } = (await import(url)).BaseSequencer;
  const { sort } = prototype;
  prototype.sort = function (files) {
    watch(this.ctx);
    return sort.call(this, files.filter((each) => run.wants(each.moduleId || each[1])));
  };
}

function watch(vitest) {
  if (run) return;
  run = begin("vitest");
  const pattern = namePattern(run.plan);
  for (const { config } of [vitest, ...vitest.projects]) {
    if (run.plan.first_failure) config.bail = 1;
    if (pattern) config.testNamePattern = new RegExp(pattern);
    if (run.plan.partial) Object.assign(config.coverage, { enabled: false, thresholds: undefined });
  }
  process.on("exit", () => vitest.state.getFiles().forEach((file) => note(file, file.filepath, [])));
}

function note(task, file, titles, above = "") {
  const { state, errors = [], retryCount } = task.result || {};
  const message = state === "fail" ? errors.map(describe).join("\n") : "";
  if (!task.tasks) {
    // A hook that fails before a suite's tests leaves them skipped.
    const result = RESULTS[state] || (above && task.mode !== "todo" ? "failed" : "skipped");
    const flaky = state === "pass" && retryCount > 0;
    run.note({ file, name: titles.join(" > "), result, message: message || above, flaky });
  } else if (message && !titles.length && !task.tasks.length) {
    run.note({ file, message });
  } else {
    task.tasks.forEach((each) => note(each, file, [...titles, each.name], message || above));
  }
}

module.exports = { attach };
