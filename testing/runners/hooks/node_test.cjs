// Listens to the events of `node:test` in each test file's process. A second `--test-reporter`
// would need a destination for the team's first one.
"use strict";

const { spawnSync } = require("child_process");
const { existsSync, readFileSync, statSync, writeFileSync } = require("fs");
const path = require("path");
const { Readable } = require("stream");
const { fileURLToPath } = require("url");
const { begin, describe, escaped } = require("./run.cjs");

const NAMED_AS_TEST = /^test[.-]|[._-]test\./;

function attach(entry) {
  const isOwn = entry && !entry.includes("node_modules") && statSync(entry).isFile();
  const source = isOwn ? readFileSync(entry, "utf8") : "";
  const flags = process.execArgv.join(" ");
  const isParent = process.execArgv.includes("--test") && !process.env.NODE_TEST_CONTEXT;
  const runsTests = isParent
    ? /test-isolation[= ]none/.test(flags)
    : process.env.NODE_TEST_CONTEXT || /["']node:test["']/.test(source);
  if (!runsTests) return;
  const run = begin("node");
  if (process.env.NODE_TEST_CONTEXT && entry) narrow(run, entry);
  listen(run, entry, source);
}

const failedMarker = (run) => path.join(run.folder, "node.failed");

function narrow(run, file) {
  const { plan } = run;
  if (!run.wants(file) || (plan.first_failure && existsSync(failedMarker(run)))) process.exit(0);
  const titles = plan.paths.length ? [] : plan.tests.filter(([each]) => each === file);
  const pattern = plan.pattern || titles.map(([, name]) => `^${escaped(name.split(" > ")[0])}$`).join("|");
  const flag = `--test-name-pattern=${pattern}`;
  if (!pattern || process.execArgv.includes(flag)) return;
  // Node reads the pattern as it starts.
  const words = [...process.execArgv, flag, ...process.argv.slice(1)];
  const { status } = spawnSync(process.execPath, words, { stdio: "inherit", env: run.environment });
  process.exit(status === null ? 1 : status);
}

function listen(run, entry, source) {
  const titles = [];
  let declaresTests = false;
  let crash;

  function heard(type, { name, nesting, file, skip, todo, details }) {
    declaresTests = true;
    if (type === "test:start") titles.splice(nesting, Infinity, name);
    if (type !== "test:pass" && type !== "test:fail") return;
    const isSkipped = [skip, todo].some((each) => each !== undefined && each !== false);
    const result = isSkipped ? "skipped" : type === "test:pass" ? "passed" : "failed";
    if (result === "failed") writeFileSync(failedMarker(run), "");
    if (result === "passed" && details.type === "suite") return;
    const own = process.env.NODE_TEST_CONTEXT || !file ? entry : file;
    run.note({
      file: String(own).startsWith("file:") ? fileURLToPath(own) : own,
      name: [...titles.slice(0, nesting), name].join(" > "),
      result,
      message: result === "failed" ? describe(details.error.cause || details.error) : "",
    });
  }

  const { emit } = Readable.prototype;
  Object.defineProperty(Readable.prototype, "emit", {
    configurable: true,
    writable: true,
    value(type, data) {
      const isOfTests = /^test:(start|pass|fail|enqueue)$/.test(String(type));
      if (isOfTests && this.constructor.name === "TestsStream") heard(type, data);
      return emit.apply(this, arguments);
    },
  });
  process.on("uncaughtExceptionMonitor", (error) => (crash = error));
  process.on("exit", (code) => {
    if (declaresTests || !entry) return;
    // Node counts any file as a test that passed: a helper, or one with nothing in it.
    const name = path.basename(entry);
    const isScript = NAMED_AS_TEST.test(name) && /assert|expect|throw/.test(source) && !/node:test/.test(source);
    const failed = code !== 0 || crash;
    const message = failed ? describe(crash || `exited with ${code}`) : "";
    if (isScript && (!failed || /Assertion/.test(message))) {
      run.note({ file: entry, name, result: failed ? "failed" : "passed", message });
    } else if (failed) {
      run.note({ file: entry, message });
    }
  });
}

module.exports = { attach };
