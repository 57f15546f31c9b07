// Adds a reporter to those that Jest's config and command line give. Jest loads this file as one.
"use strict";

const Module = require("module");
const { begin, escaped, namePattern } = require("./run.cjs");

const RESULTS = { passed: "passed", failed: "failed" };
let run;

class Reporter {
  onTestResult(_, { testFilePath: file, testResults, testExecError, failureMessage }) {
    if (testExecError) run.note({ file, message: failureMessage || testExecError.message });
    for (const test of testResults) {
      run.note({
        file,
        name: [...test.ancestorTitles, test.title].join(" > "),
        result: RESULTS[test.status] || "skipped",
        message: test.status === "failed" ? test.failureMessages.join("\n") : "",
        flaky: test.status === "passed" && test.invocations > 1,
      });
    }
  }
}

function withReporter(readConfigs) {
  return async (argv, ...rest) => {
    if (run || argv.showConfig) return readConfigs(argv, ...rest);
    run = begin("jest");
    const read = await readConfigs({ ...argv, ...selecting(run) }, ...rest);
    const reporters = [...(read.globalConfig.reporters || [["default", {}]]), [__filename, {}]];
    return { ...read, globalConfig: Object.freeze({ ...read.globalConfig, reporters }) };
  };
}

function selecting({ plan, paths }) {
  const pattern = namePattern(plan);
  const files = paths.map((each) => escaped(each.replace(/\\/g, "/")));
  return {
    ...(plan.partial && { coverage: false, collectCoverage: false }),
    ...(plan.first_failure && { bail: 1 }),
    ...(pattern && { testNamePattern: pattern }),
    ...(files.length && { _: files, runTestsByPath: false }),
  };
}

Reporter.attach = () => {
  const load = Module._load;
  Module._load = function (request, parent, ...rest) {
    const loaded = load.call(this, request, parent, ...rest);
    const byJest = request === "jest-config" && parent && /@jest[\\/+-]core/.test(parent.filename);
    return byJest ? { ...loaded, readConfigs: withReporter(loaded.readConfigs) } : loaded;
  };
};

module.exports = Reporter;
