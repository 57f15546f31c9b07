// Starts GitHub's emulator. It has no GraphQL, so a second port runs queries on GitHub's schema.
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { readFileSync } from "node:fs";
import { json } from "node:stream/consumers";
import { pathToFileURL } from "node:url";

const [tools, restPort, graphPort, seed] = process.argv.slice(2);
const modules = `${tools}/node_modules`;
const { createEmulator } = await import(pathToFileURL(`${modules}/emulate/dist/api.js`));
const { buildClientSchema, graphql } = createRequire(`${modules}/`)("graphql");
const described = JSON.parse(readFileSync(`${modules}/@octokit/graphql-schema/schema.json`));
const schema = buildClientSchema(described.data ?? described, { assumeValid: true });

await createEmulator({
  service: "github",
  hostname: "127.0.0.1",
  port: Number(restPort),
  seed: JSON.parse(seed),
});

// `states` has the rollup of each commit. `drafts` tells the caller what a mutation asked for.
createServer(async (request, response) => {
  const { query, variables, states } = await json(request);
  const drafts = {};
  const setDraft = (isDraft) => ({ input }) => {
    drafts[input.pullRequestId] = isDraft;
    return {};
  };
  const commit = ({ oid }) => ({
    __typename: "Commit",
    statusCheckRollup: states[oid] ? { state: states[oid] } : null,
  });
  const rootValue = {
    repository: { object: commit },
    convertPullRequestToDraft: setDraft(true),
    markPullRequestReadyForReview: setDraft(false),
  };
  const reply = await graphql({ schema, source: query, variableValues: variables, rootValue });
  response.end(JSON.stringify({ reply, drafts }));
}).listen(Number(graphPort), "127.0.0.1");

// The pipe closes when the tests end, however they do.
process.stdin.on("end", () => process.exit()).resume();
