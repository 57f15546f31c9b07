// What the hooks of Node's runners share: harness's plan, and the file for what they see.
"use strict";

// Taken now, since a test may mock them.
const { existsSync, openSync, readFileSync, realpathSync, writeSync } = require("fs");
const path = require("path");

const MAX_MESSAGE_CHARS = 4000;
const folder = process.env.HARNESS_TEST_RUN;

const readPlan = () => JSON.parse(readFileSync(path.join(folder, "plan.json"), "utf8"));

// Called by the runner that takes this process. What it starts is then left alone.
function begin(runner) {
  const plan = readPlan();
  const environment = { ...process.env };
  for (const [name, added] of Object.entries(plan.added)) {
    const value = added.reduce((rest, text) => rest.replace(text, ""), process.env[name] || "");
    if (value) process.env[name] = value;
    else delete process.env[name];
  }
  const out = openSync(path.join(folder, `${runner}-${Date.now()}-${process.pid}.jsonl`), "a");
  const paths = [...new Set([...plan.paths, ...plan.tests.map(([file]) => file)])];
  const real = (file) => (existsSync(file) ? realpathSync(file) : file);
  return {
    plan,
    paths,
    environment,
    folder,
    wants: (file) => !paths.length || paths.some((each) => (real(file) + path.sep).startsWith(each + path.sep)),
    note: (record) => writeSync(out, `${JSON.stringify({ ...record, message: short(record.message) })}\n`),
  };
}

const escaped = (text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

// Runners join the titles with a space or with ` > `. Whole files in the plan rule a pattern out.
function namePattern(plan) {
  if (plan.pattern || plan.paths.length) return plan.pattern;
  return plan.tests.map(([, name]) => name.split(" > ").map(escaped).join(" (?:> )?")).join("|");
}

// An error, with the first line of its stack that lies in the team's own code.
function short(message) {
  const lines = String(message || "").split("\n");
  const isFrame = (line) => /^\s*(?:\x1b\[\d+m)*\s+(?:\x1b\[\d+m)*at .*(?::\d+|<anonymous>|\(index)/.test(line);
  const own = lines.find((line) => isFrame(line) && !/node_modules|node:|<anonymous>\)/.test(line));
  const said = lines.filter((line) => !isFrame(line)).join("\n").trim();
  return [said.slice(0, MAX_MESSAGE_CHARS), own && own.trim()].filter(Boolean).join("\n");
}

function describe(error) {
  if (!error || !error.message) return String(error);
  const stack = String(error.stack || "");
  return stack.includes(error.message) ? stack : `${error.name}: ${error.message}\n${stack}`;
}

module.exports = { begin, describe, escaped, namePattern, readPlan };
